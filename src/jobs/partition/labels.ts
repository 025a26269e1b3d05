import type { Factor } from '../../engine/core/matrix/factor';

/** Combines the labels of each group into one factor, numbered by group and then by first cell. */
export function mergeGroupLabels(
  cellCount: number,
  groups: Int32Array[],
  labels: Int32Array[],
): Factor {
  const codes = new Int32Array(cellCount).fill(-1);
  let metacellCount = 0;
  groups.forEach((members, group) => {
    const groupLabels = labels[group];
    const labelToCode = new Int32Array(groupLabels.reduce((a, b) => Math.max(a, b), 0) + 1).fill(
      -1,
    );
    for (let i = 0; i < groupLabels.length; i++) {
      if (groupLabels[i] < 0) continue;
      if (labelToCode[groupLabels[i]] < 0) labelToCode[groupLabels[i]] = metacellCount++;
      codes[members[i]] = labelToCode[groupLabels[i]];
    }
  });
  return { codes, levels: Array.from({ length: metacellCount }, (_, code) => `mc${code + 1}`) };
}
