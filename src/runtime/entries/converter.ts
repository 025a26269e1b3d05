// The Deno program that converts SVG to PNG or PDF, for metacell_lab/runtime/display.py. It is
// separate from the figure program, which would otherwise load its fonts and libraries at each start.
import { convertToPdf } from '../../figures/export/pdf';
import { convertToPng } from '../../figures/export/png';
import type { FileFormat } from '../../figures/export/size';
import { receiveMessage, sendResponse } from '../pipes';

interface Request {
  readonly svg: string;
  readonly format: Exclude<FileFormat, 'svg'>;
  readonly dpi: number;
}

for (;;) {
  const { svg, format, dpi } = (await receiveMessage()) as Request;
  await sendResponse(() => (format === 'png' ? convertToPng(svg, dpi) : convertToPdf(svg)));
}
