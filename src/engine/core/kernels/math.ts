import { kernels } from './wasm';

/** Transcendental functions that give the same bits in every host, as `Math`'s do not. */
export const { log, log1p, exp, pow } = kernels;
