import { cloneForTransfer } from '../transfer';

it('copies each large array once, without the rest of its buffer', () => {
  const large = new Float32Array(100_000).fill(7).subarray(0, 50_000);
  const small = Int32Array.of(1, 2);
  const value = { parts: [large, { again: large }] as const, small, name: 'a', none: null };
  const copy = cloneForTransfer(value);
  expect(copy).toEqual(value);
  expect(copy.parts[0].buffer.byteLength).toBe(large.byteLength);
  expect(copy.parts[1].again).toBe(copy.parts[0]);
  expect(copy.small).toBe(small);
});
