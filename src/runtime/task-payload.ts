// Serializes tasks and their outcomes, which Python and Dask pass on as opaque bytes.
// V8's format preserves everything that structured cloning does, including NaN and -0.

// A static import would be hoisted, and slow the start of every local job.
const { deserialize, serialize } = await import('node:v8');

export type Outcome = { readonly output: unknown } | { readonly error: ErrorFields };

type ErrorFields = Pick<Error, 'name' | 'message' | 'stack'>;

export function serializePayload(value: unknown): Uint8Array {
  const { buffer, byteOffset, byteLength } = serialize(value);
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** Copies each array to its own buffer, because a view would transfer all of `payload`. */
export function deserializePayload(payload: Uint8Array): unknown {
  return copyArrays(deserialize(payload));
}

function copyArrays(value: unknown): unknown {
  if (ArrayBuffer.isView(value)) return (value as Uint8Array).slice();
  if (typeof value === 'object' && value !== null) {
    for (const [key, item] of Object.entries(value)) Reflect.set(value, key, copyArrays(item));
  }
  return value;
}

export async function captureOutcome(work: Promise<unknown>): Promise<Outcome> {
  try {
    return { output: await work };
  } catch (error) {
    const { name, message, stack } = error as Error;
    return { error: { name, message, stack } };
  }
}

export function unwrapOutcome(outcome: Outcome): unknown {
  if ('error' in outcome) throw Object.assign(new Error(), outcome.error);
  return outcome.output;
}
