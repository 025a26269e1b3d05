import type { Partitioner } from '../partitioner';
import { balanced } from './balanced';
import { lsmetacell } from './lsmetacell';
import { metacell } from './metacell';
import { metacell2 } from './metacell2';
import { metaq } from './metaq';
import { random } from './random';
import { seacells } from './seacells';
import type { Method } from './specs';
import { supercell } from './supercell';

/** The implementation of each method in `methodSpecs`. An omission does not compile. */
export const partitioners: Record<Method, Partitioner> = {
  balanced,
  supercell,
  seacells,
  lsmetacell,
  metacell,
  metacell2,
  metaq,
  random,
};
