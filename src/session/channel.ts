/**
 * Requests and replies over a comm. metacell_lab/session/channel.py is the other end.
 *
 * A request is the wire frame `{method, args}`, sent in chunks as the buffers of messages
 * `{id, mode, last}`. Its replies are any number of `{progress}` frames and then `{value}` or
 * `{error}`, in messages `{id, index, last}`.
 *
 * The server's IOPub rate limit can drop any reply message. The kernel therefore retains the final
 * reply of a background request: `{id, poll}` resends it, and `{id, cancel}` discards it, or
 * cancels the request if it has not finished.
 */
import type { Kernel, KernelMessage } from '@jupyterlab/services';
import { MetacellError } from '../engine/errors';
import type { Progress } from '../engine/execution/context';
import { decode, encodeParts } from '../runtime/wire';

/** A larger message blocks the page noticeably, and one of over 10 MiB closes the websocket. */
const CHUNK_BYTES = 2 ** 20;
const POLL_INTERVAL_MS = 2000;

/**
 * Where the kernel handles a request: `immediate` in the comm's subshell, `background` on a thread,
 * and `queued` on the main shell, in order with the notebook's cells.
 */
export type DispatchMode = 'immediate' | 'background' | 'queued';

export interface RequestOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

interface Reply {
  readonly value?: unknown;
  readonly error?: { name: string; message: string };
  readonly progress?: Progress;
}

interface PendingRequest extends PromiseWithResolvers<unknown> {
  readonly onProgress?: (progress: Progress) => void;
  /** The chunks of the reply frame that is arriving. */
  chunks: Uint8Array[];
  receivedMessageCount: number;
}

function concatenateChunks(chunks: Uint8Array[]): ArrayBuffer {
  const bytes = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  chunks.reduce((offset, chunk) => (bytes.set(chunk, offset), offset + chunk.length), 0);
  return bytes.buffer;
}

/** Removes up to `CHUNK_BYTES` from the start of `parts`. One copy of a large frame blocks the page. */
function takeChunk(parts: Uint8Array[]): ArrayBuffer {
  const slices: Uint8Array[] = [];
  let capacity = CHUNK_BYTES;
  while (capacity > 0 && parts.length > 0) {
    const part = parts.shift()!;
    slices.push(part.subarray(0, capacity));
    if (part.length > capacity) parts.unshift(part.subarray(capacity));
    capacity -= part.length;
  }
  return concatenateChunks(slices);
}

function toBytes(buffer: ArrayBuffer | ArrayBufferView): Uint8Array {
  return ArrayBuffer.isView(buffer)
    ? new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.byteLength)
    : new Uint8Array(buffer);
}

export class Channel {
  private readonly pendingRequests = new Map<number, PendingRequest>();
  private lastId = 0;
  private closeReason: Error | null = null;

  /** `resume` makes the kernel's main shell handle the queued request `id`. */
  constructor(
    private readonly comm: Kernel.IComm,
    private readonly resume: (id: number) => Promise<unknown>,
    private readonly lostReplyMessage: string,
  ) {
    comm.onMsg = message => this.receiveMessage(message);
  }

  async request(
    method: string,
    args: object,
    mode: DispatchMode,
    { signal, onProgress }: RequestOptions,
  ): Promise<unknown> {
    signal?.throwIfAborted();
    if (this.closeReason) throw this.closeReason;
    const id = ++this.lastId;
    const pending = { ...Promise.withResolvers(), onProgress, chunks: [], receivedMessageCount: 0 };
    const abort = (): void => pending.reject(signal?.reason);
    this.pendingRequests.set(id, pending);
    signal?.addEventListener('abort', abort);
    // Except in the background, the kernel replies before it reports "idle", which is never dropped.
    this.sendFrame(id, mode, encodeParts({ method, args }))
      .then(() =>
        mode === 'background'
          ? this.pollUntilSettled(id, pending)
          : pending.reject(new MetacellError(this.lostReplyMessage)),
      )
      .catch(pending.reject);
    try {
      return await pending.promise;
    } finally {
      this.pendingRequests.delete(id);
      signal?.removeEventListener('abort', abort);
      const isRetained = mode === 'background' || (mode === 'queued' && signal?.aborted);
      if (isRetained && !this.closeReason && !this.comm.isDisposed) {
        this.comm.send({ id, cancel: true });
      }
    }
  }

  /** Rejects the pending requests, and all later ones, with `reason`. */
  close(reason: Error): void {
    this.closeReason = reason;
    for (const { reject } of this.pendingRequests.values()) reject(reason);
  }

  /** Resolves when the kernel has handled the last chunk. */
  private async sendFrame(id: number, mode: DispatchMode, frame: Uint8Array[]): Promise<void> {
    while (frame.length > 0 && this.pendingRequests.has(id)) {
      const chunk = takeChunk(frame);
      const last = frame.length === 0;
      const { done } = this.comm.send({ id, mode, last }, {}, [chunk]);
      // Sent together: a message that follows a reply waits 40 ms for TCP's delayed acknowledgement.
      await Promise.all([done, last && mode === 'queued' && this.resume(id)]);
    }
  }

  /** Polls after each interval in which no message arrived. */
  private async pollUntilSettled(id: number, pending: PendingRequest): Promise<void> {
    while (this.pendingRequests.has(id)) {
      const previousCount = pending.receivedMessageCount;
      await new Promise(resolve => setTimeout(resolve, POLL_INTERVAL_MS));
      if (this.pendingRequests.has(id) && pending.receivedMessageCount === previousCount) {
        await this.comm.send({ id, poll: true }).done;
      }
    }
  }

  private receiveMessage({ content, buffers }: KernelMessage.ICommMsgMsg): void {
    const { id, index, last } = content.data as { id: number; index: number; last: boolean };
    const pending = this.pendingRequests.get(id);
    if (!pending) return;
    pending.receivedMessageCount++;
    if (index === 0) pending.chunks = [];
    // An earlier chunk of this frame was dropped.
    if (index !== pending.chunks.length) return;
    try {
      pending.chunks.push(toBytes(buffers![0]));
      if (!last) return;
      const reply = decode(concatenateChunks(pending.chunks.splice(0))) as Reply;
      if (reply.error) throw Object.assign(new Error(), reply.error);
      if (reply.progress) pending.onProgress?.(reply.progress);
      if ('value' in reply) pending.resolve(reply.value);
    } catch (error) {
      pending.reject(error);
    }
  }
}
