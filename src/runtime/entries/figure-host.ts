// The Deno program that renders figures, for metacell_lab/runtime/display.py.
import { createReportHtml, type ReportRequest } from '../../figures/report';
import {
  createMimeBundle,
  createSvgFile,
  type FigureRequest,
  type FileRequest,
} from '../../figures/static/bundle';
import { views } from '../../jobs/views';
import { receiveMessage, sendResponse } from '../pipes';

type Request =
  | ({ type: 'bundle' } & FigureRequest)
  | ({ type: 'file' } & FileRequest)
  | ({ type: 'report' } & ReportRequest);

function handleRequest(request: Request): Promise<unknown> {
  switch (request.type) {
    case 'bundle':
      return createMimeBundle(views, request);
    case 'report':
      return createReportHtml(views, request);
    case 'file':
      return createSvgFile(views, request);
  }
}

for (;;) {
  const request = (await receiveMessage()) as Request;
  await sendResponse(() => handleRequest(request));
}
