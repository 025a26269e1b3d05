/** esbuild inlines the module as base64. */
declare module '*.wasm' {
  const base64: string;
  export default base64;
}

/** @types/pdfkit does not declare this entry point. */
declare module 'pdfkit/output' {
  export function toBytes(document: PDFKit.PDFDocument): Promise<Uint8Array<ArrayBuffer>>;
}
