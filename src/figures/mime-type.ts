/** The MIME type of figure data in a cell output. */
export const MIME_TYPE = 'application/vnd.metacell-lab.figures+json';
