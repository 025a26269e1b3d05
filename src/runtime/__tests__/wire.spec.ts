import * as fc from 'fast-check';
import { decode, encode, PREFIX_BYTES, WireError } from '../wire';

const SEEDED = { seed: 1, numRuns: 300 };

const arrays = fc.oneof(
  fc.int8Array(),
  fc.uint16Array(),
  fc.int32Array(),
  fc.float32Array(),
  fc.float64Array(),
);
const messages = fc.record(
  { text: fc.string({ unit: 'binary' }), number: fc.integer(), arrays: fc.array(arrays) },
  { noNullPrototype: true },
);

/** A frame with a valid prefix around any header. */
function createFrame(header: string, tailBytes = 0): Uint8Array<ArrayBuffer> {
  const text = new TextEncoder().encode(header);
  const frame = new Uint8Array(PREFIX_BYTES + Math.ceil(text.length / 8) * 8 + tailBytes);
  frame.set(encode(null).subarray(0, 4));
  frame.set(text, PREFIX_BYTES);
  const prefix = new DataView(frame.buffer);
  prefix.setUint32(4, text.length, true);
  prefix.setBigUint64(8, BigInt(frame.length - PREFIX_BYTES), true);
  return frame;
}

function expectValueOrWireError(frame: Uint8Array<ArrayBuffer>): void {
  try {
    decode(frame.buffer);
  } catch (error) {
    expect(error).toBeInstanceOf(WireError);
  }
}

describe('the wire format', () => {
  it('round-trips a message, including NaN in arrays', () => {
    fc.assert(
      fc.property(messages, message => {
        expect(decode(encode(message).buffer)).toEqual(message);
      }),
      SEEDED,
    );
  });

  it('rejects a frame that is truncated at any byte, or has trailing bytes', () => {
    const frame = encode({ a: new Float32Array(5), b: ['é', new Uint8Array(3)] });
    for (let length = 0; length < frame.length; length++) {
      expect(() => decode(frame.slice(0, length).buffer)).toThrow(WireError);
    }
    expect(() => decode(Uint8Array.of(...frame, ...new Uint8Array(8)).buffer)).toThrow(WireError);
  });

  it('returns a value or throws WireError when bytes are corrupted', () => {
    const edits = fc.array(fc.tuple(fc.nat(160), fc.nat(255)), { minLength: 1, maxLength: 4 });
    fc.assert(
      fc.property(messages, edits, (message, changes) => {
        const frame = encode(message);
        for (const [offset, byte] of changes) frame[offset % frame.length] = byte;
        expectValueOrWireError(frame);
      }),
      { ...SEEDED, numRuns: 2000 },
    );
  });

  it('returns a value or throws WireError for any JSON as a header', () => {
    const entry = fc.tuple(fc.oneof(fc.constant('int32'), fc.jsonValue()), fc.jsonValue());
    const header = fc.record({ value: fc.jsonValue(), arrays: fc.array(entry, { maxLength: 2 }) });
    fc.assert(
      fc.property(fc.oneof(header, fc.jsonValue()), fc.nat(2), (json, words) =>
        expectValueOrWireError(createFrame(JSON.stringify(json), 8 * words)),
      ),
      SEEDED,
    );
  });

  it.each([
    ['an absent array', '{"value":{"$array":0},"arrays":[]}'],
    ['a negative length', '{"value":0,"arrays":[["int8",-1]]}'],
    ['a vast length', '{"value":0,"arrays":[["int8",1e18]]}'],
    ['an inherited name as a type', '{"value":0,"arrays":[["constructor",0]]}'],
    ['a non-string type', '{"value":0,"arrays":[[{"toString":0},0]]}'],
    ['endless nesting', `{"value":${'['.repeat(1e5)}${']'.repeat(1e5)},"arrays":[]}`],
  ])('refuses %s', (_, header) => {
    expect(() => decode(createFrame(header).buffer)).toThrow(WireError);
  });
});
