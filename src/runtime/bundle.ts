import bundle from '../../build/engine.txt';

/** A string avoids Deno's import analysis, which is slower than V8's parse. */
const source = 'Deno' in globalThis ? `Function(${JSON.stringify(bundle)})()` : bundle;

/** A Blob URL needs no server route in the browser, and no permission in Deno. */
export const bundleUrl = URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
