import { decode, encode } from '../../runtime/wire';
import { Channel } from '../channel';

type Reply = (frame: Uint8Array, droppedIndex?: number) => void;
type Handler = (request: any, reply: Reply) => void;

/** A channel to a kernel that replies in 100-byte chunks, and calls `handle` again on a poll. */
function createChannel(handle: Handler) {
  const sent: { data: any; bytes: number }[] = [];
  const chunks: Buffer[] = [];
  const comm: any = {
    send(data: any, _: unknown, [chunk]: ArrayBuffer[] = []) {
      sent.push({ data, bytes: chunk?.byteLength });
      if (chunk) chunks.push(Buffer.from(chunk));
      const reply: Reply = (frame, droppedIndex) => {
        for (let index = 0; 100 * index < frame.length; index++) {
          const end = 100 * (index + 1);
          const content = { data: { id: data.id, index, last: end >= frame.length } };
          if (index !== droppedIndex)
            comm.onMsg({ content, buffers: [frame.subarray(end - 100, end)] });
        }
      };
      if (data.last) handle(decode(new Uint8Array(Buffer.concat(chunks.splice(0))).buffer), reply);
      if (data.poll) handle(data, reply);
      return { done: Promise.resolve() };
    },
  };
  return { channel: new Channel(comm, async () => {}, 'lost'), sent };
}

afterEach(() => jest.useRealTimers());

test('a large request is sent in chunks under the websocket limit, and a reply is reassembled', async () => {
  const { channel, sent } = createChannel(({ args }, reply) =>
    reply(encode({ value: args.cells.slice(-500) })),
  );
  const cells = new Int32Array(3e6).map((_, cell) => cell);
  expect(await channel.request('read', { cells }, 'immediate', {})).toEqual(cells.slice(-500));
  expect(Math.max(...sent.map(({ bytes }) => bytes))).toBeLessThan(10 * 2 ** 20);
});

const LONG_TEXT = 'x'.repeat(500);

test.each<[string, Handler, object]>([
  ['no reply', () => {}, { name: 'MetacellError', message: 'lost' }],
  ['a dropped chunk', (_, reply) => reply(encode({ value: LONG_TEXT }), 2), { message: 'lost' }],
  [
    'a truncated reply',
    (_, reply) => reply(encode({ value: 1 }).slice(0, -8)),
    { name: 'WireError' },
  ],
  [
    'an error',
    (_, reply) => reply(encode({ error: { name: 'MetacellError', message: 'No column.' } })),
    { name: 'MetacellError', message: 'No column.' },
  ],
])('%s rejects an immediate request', async (_, handle, error) => {
  await expect(
    createChannel(handle).channel.request('get', {}, 'immediate', {}),
  ).rejects.toMatchObject(error);
});

test('a background reply that the rate limit dropped is polled, and then acknowledged', async () => {
  jest.useFakeTimers();
  const { channel, sent } = createChannel(({ poll }, reply) =>
    reply(encode({ value: LONG_TEXT }), poll ? undefined : 1),
  );
  const reply = channel.request('submit', {}, 'background', {});
  await jest.advanceTimersByTimeAsync(5000);
  expect(await reply).toBe(LONG_TEXT);
  expect(sent.slice(1).map(({ data }) => data)).toEqual([
    { id: 1, poll: true },
    { id: 1, cancel: true },
  ]);
});

test('a background request reports progress until it is cancelled or the channel closes', async () => {
  jest.useFakeTimers();
  const progress = { stage: 'Testing', fraction: 0.5 };
  const { channel, sent } = createChannel((_, reply) => reply(encode({ progress })));
  const controller = new AbortController();
  const onProgress = jest.fn();
  const first = channel.request('submit', {}, 'background', {
    signal: controller.signal,
    onProgress,
  });
  const second = channel.request('submit', {}, 'background', {});
  expect(onProgress).toHaveBeenCalledWith(progress);

  controller.abort(new Error('cancelled'));
  await expect(first).rejects.toThrow('cancelled');
  expect(sent.at(-1)!.data).toEqual({ id: 1, cancel: true });
  channel.close(new Error('restarted'));
  await expect(second).rejects.toThrow('restarted');
});
