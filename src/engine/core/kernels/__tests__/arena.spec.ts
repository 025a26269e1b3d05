import { getArenaBytes, withArena } from '../arena';

it('preserves a block’s values when the memory grows', () => {
  withArena(arena => {
    const block = arena.f32([1, 2, 3]);
    arena.scratch(2 * getArenaBytes());
    expect([...block.view]).toEqual([1, 2, 3]);
  });
});

it('reuses and zeroes the memory that an earlier call freed', () => {
  const first = withArena(arena => arena.i32([7, 7]).ptr);
  withArena(arena => {
    const block = arena.i32(2);
    expect([block.ptr, ...block.view]).toEqual([first, 0, 0]);
  });
});

it('reports the size and a hint when an allocation exceeds the memory limit', () => {
  expect(() => withArena(arena => arena.scratch(5 * 2 ** 30))).toThrow(/5\.0 GB.*groupby=/);
});
