import { createFigurePlugin } from './figures/plugin';
import { panelPlugin } from './panel/plugin';

export default [createFigurePlugin(() => import('./jobs/views')), panelPlugin];
