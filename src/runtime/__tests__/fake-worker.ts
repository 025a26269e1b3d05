import { expose } from 'comlink';
import { taskWorker } from '../task-worker';

/** A Web Worker on this thread. Its messages cross a real channel, so they are cloned and transferred. */
export class FakeWorker extends EventTarget {
  static all: FakeWorker[] = [];
  /** Called with each incoming message. A frozen worker never replies. */
  static onMessage: (worker: FakeWorker) => 'freeze' | void = () => {};
  terminated = false;
  private readonly channel = new MessageChannel();

  constructor() {
    super();
    FakeWorker.all.push(this);
    expose(taskWorker, this.channel.port2);
    this.channel.port1.onmessage = ({ data }) =>
      this.dispatchEvent(new MessageEvent('message', { data }));
  }

  static reset(): void {
    for (const worker of FakeWorker.all.splice(0)) worker.terminate();
    FakeWorker.onMessage = () => {};
  }

  postMessage(message: unknown, transfer: Transferable[]): void {
    if (FakeWorker.onMessage(this) !== 'freeze') this.channel.port1.postMessage(message, transfer);
  }

  crash(message: string): void {
    this.dispatchEvent(Object.assign(new Event('error'), { message }));
  }

  terminate(): void {
    this.terminated = true;
    this.channel.port1.close();
  }
}
