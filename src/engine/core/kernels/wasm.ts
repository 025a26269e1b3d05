import { base64, type Exports } from '../../../../build/kernels';

const compiled = new WebAssembly.Module(Uint8Array.fromBase64(base64));

/** The AssemblyScript kernels. Their pointer arguments come from an `Arena`. */
export const kernels = new WebAssembly.Instance(compiled).exports as unknown as Exports;
