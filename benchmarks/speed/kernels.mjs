// Runs under Deno, for kernels.py. Prints each kernel's rate and its peak, in billions per second.
import { readFileSync } from 'node:fs';

function loadModule(path) {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(path)));
  exports.memory.grow(256);
  return exports;
}

/** Returns the maximum rate of 300 short trials, which is robust to other load on the machine. */
function measureRate(operationCount, run) {
  let maxRate = 0;
  for (let trial = 0; trial < 300; trial++) {
    const start = performance.now();
    for (let repeat = 0; repeat < 10; repeat++) run();
    maxRate = Math.max(maxRate, (10 * operationCount) / (performance.now() - start) / 1e6);
  }
  return maxRate;
}

const [kernels, peak] = process.argv.slice(2).map(loadModule);
const [a, b, out] = [1, 2, 3].map(index => index * 2 ** 22);
// A typical metacell, and one 64 by 64 tile of TOM over 256 neighbours.
const [cellCount, featureCount] = [52, 512];
const valueCount = cellCount * featureCount;
const gramProductCount = (cellCount * (cellCount + 1) * featureCount) / 2;
const tileProductCount = 64 * 64 * 256;

const float32Peak = measureRate(48e4, () => peak.runFloat32Chains(1e4));
const int16Peak = measureRate(96e4, () => peak.runInt16Chains(1e4));
const copyPeak = measureRate(valueCount, () => peak.copyBytes(a, b, 2 * valueCount));
const rows = {
  'Gram, float32 multiply-adds': [
    measureRate(gramProductCount, () => kernels.computeGram(a, cellCount, featureCount, out)),
    float32Peak,
  ],
  'Gram, int16 multiply-adds': [
    measureRate(gramProductCount, () =>
      kernels.computeInt16GramNorm(a, cellCount, featureCount, out),
    ),
    int16Peak,
  ],
  'TOM, float32 multiply-adds': [
    measureRate(tileProductCount, () => kernels.multiplyAdjacency(a, b, false, out)),
    float32Peak,
  ],
  'TOM, int16 multiply-adds': [
    measureRate(tileProductCount, () => kernels.multiplyAdjacency(a, b, true, out)),
    int16Peak,
  ],
  'Fisher-Yates, values': [
    measureRate(valueCount, () => kernels.shuffleRows(a, cellCount, featureCount, featureCount, 1)),
    copyPeak,
  ],
  'Row shuffle by rotation, values': [
    measureRate(valueCount, () =>
      kernels.rotateRows(a, cellCount, featureCount, featureCount, 1, b),
    ),
    copyPeak,
  ],
};
kernels.createColumnPermutation(out, cellCount, featureCount, 1);
rows['Column shuffle by cached permutation, values'] = [
  measureRate(valueCount, () => kernels.applyPermutation(a, out, valueCount, b)),
  copyPeak,
];
console.log(JSON.stringify(rows));
