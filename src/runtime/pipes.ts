// Frames over the standard streams of a Deno process. Nothing else may write to stdout.
import { decode, encodeParts, readFrameLength, PREFIX_BYTES } from './wire';

/** Exits at the end of stdin, which closes whenever the Python process ends. */
function exitAtEnd(bytesRead: number | null): number {
  return bytesRead ?? Deno.exit(0);
}

export async function receiveMessage(): Promise<unknown> {
  const prefix = new Uint8Array(PREFIX_BYTES);
  for (let offset = 0; offset < prefix.length;)
    offset += exitAtEnd(await Deno.stdin.read(prefix.subarray(offset)));
  const frame = new Uint8Array(readFrameLength(prefix));
  frame.set(prefix);
  // Python writes a frame at once, and synchronous reads are several times faster.
  for (let offset = prefix.length; offset < frame.length;) {
    offset += exitAtEnd(Deno.stdin.readSync(frame.subarray(offset)));
  }
  return decode(frame.buffer);
}

let sending = Promise.resolve();

/** Queues `message`. Writes never block reads, which prevents a deadlock with Python. */
export function sendMessage(message: unknown): Promise<void> {
  const parts = encodeParts(message);
  sending = sending.then(async () => {
    for (const part of parts) {
      for (let offset = 0; offset < part.length;)
        offset += await Deno.stdout.write(part.subarray(offset));
    }
  });
  return sending;
}

/** A blocking pipe read is not interruptible on some platforms, so heartbeats wake Python. */
const HEARTBEAT_MS = 250;

/** Sends the result or the error of `work` as the last message of a request. */
export async function sendResponse(work: () => Promise<unknown>): Promise<void> {
  const heartbeat = setInterval(() => sendMessage({ type: 'heartbeat' }), HEARTBEAT_MS);
  try {
    sendMessage({ type: 'result', value: await work() });
  } catch (error) {
    const { name, message, stack } = error as Error;
    sendMessage({ type: 'error', name, message, stack });
  } finally {
    clearInterval(heartbeat);
  }
}
