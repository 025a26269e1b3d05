// The panel's interface to figures. Import it only from code that loads lazily.
export { formatCsv } from './csv';
export type { Selection } from './drawing';
export { arrangeInRows, type Figure } from './figure';
export { downloadFile } from './view/download';
export { FigureView, type FigureViewProps } from './view/FigureView';
export { preloadLibraries } from './view/renderer';
export { formatMethods, type MethodsStep } from './view-registry';
