import { MetacellError } from '../../errors';
import { kernels } from './wasm';

type NumberArray = Uint8Array | Int16Array | Uint16Array | Int32Array | Float32Array | Float64Array;

interface ArrayType<T> {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

/** The length of a zero-filled array, or the values to copy into it. */
type Contents = number | ArrayLike<number>;

const PAGE_BYTES = 65536;
const MAX_PAGES = 65536;
const CACHE_LINE_BYTES = 64;
const { memory } = kernels;

/** The address of the first free byte. Lower addresses hold the module's constants. */
let nextFreeByte = Math.max(memory.buffer.byteLength, PAGE_BYTES);

/** An array in WebAssembly memory: `ptr` for kernels, `view` for TypeScript. */
export class Block<T extends NumberArray> {
  private cached: T;

  constructor(
    private readonly type: ArrayType<T>,
    readonly ptr: number,
    readonly length: number,
  ) {
    this.cached = new type(memory.buffer, ptr, length);
  }

  /** The view is valid until the next allocation, which can detach it. */
  get view(): T {
    if (this.cached.length !== this.length) {
      this.cached = new this.type(memory.buffer, this.ptr, this.length);
    }
    return this.cached;
  }

  /** The address of one element. */
  at(index: number): number {
    return this.ptr + index * this.type.BYTES_PER_ELEMENT;
  }

  /** Returns a copy of the values that outlives the arena. */
  copy(start = 0, end = this.length): T {
    return this.view.slice(start, end) as T;
  }
}

function reserve(bytes: number): number {
  const ptr = nextFreeByte;
  const end = ptr + Math.ceil(bytes / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
  // One extra cache line lets a vector load read beyond the last element.
  const missingPageCount = Math.ceil(
    (end + CACHE_LINE_BYTES - memory.buffer.byteLength) / PAGE_BYTES,
  );
  if (missingPageCount > 0) {
    const pages = memory.buffer.byteLength / PAGE_BYTES;
    try {
      // Growing is slow and untouched pages use no memory, so grow by at least 50%.
      memory.grow(Math.max(missingPageCount, Math.min(pages >> 1, MAX_PAGES - pages)));
    } catch {
      throw new MetacellError(
        `One step of this job needs ${(end / 2 ** 30).toFixed(1)} GB, more than a worker can ` +
          'have. Split the cells with groupby=, or use fewer genes.',
      );
    }
  }
  nextFreeByte = end;
  return ptr;
}

function allocate<T extends NumberArray>(type: ArrayType<T>, contents: Contents): Block<T> {
  const length = typeof contents === 'number' ? contents : contents.length;
  const block = new Block(type, reserve(length * type.BYTES_PER_ELEMENT), length);
  if (typeof contents === 'number') block.view.fill(0);
  else block.view.set(contents);
  return block;
}

const arena = {
  u8: (contents: Contents) => allocate<Uint8Array>(Uint8Array, contents),
  i16: (contents: Contents) => allocate<Int16Array>(Int16Array, contents),
  u16: (contents: Contents) => allocate<Uint16Array>(Uint16Array, contents),
  i32: (contents: Contents) => allocate<Int32Array>(Int32Array, contents),
  f32: (contents: Contents) => allocate<Float32Array>(Float32Array, contents),
  f64: (contents: Contents) => allocate<Float64Array>(Float64Array, contents),
  /** The address of bytes that a kernel writes before it reads them. */
  scratch: reserve,
};

export type Arena = typeof arena;

/**
 * The only allocator of WebAssembly memory. Everything that `callback` allocates is freed when it
 * returns, so it must be synchronous. Calls can nest.
 */
export function withArena<R>(callback: (arena: Arena) => R): R {
  const start = nextFreeByte;
  try {
    return callback(arena);
  } finally {
    nextFreeByte = start;
  }
}

/** Returns this thread's peak WebAssembly memory, which never shrinks. */
export function getArenaBytes(): number {
  return memory.buffer.byteLength;
}

/** Rounds `length` up to a multiple of `lanes`. */
export function padToLanes(length: number, lanes = 4): number {
  return Math.ceil(length / lanes) * lanes;
}
