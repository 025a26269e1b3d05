import type { ISessionContext } from '@jupyterlab/apputils';
import { type Kernel, KernelMessage } from '@jupyterlab/services';
import type { TranslationBundle } from '@jupyterlab/translation';
import { Signal } from '@lumino/signaling';
import { MetacellError } from '../engine/errors';
import { Channel, type DispatchMode, type RequestOptions } from './channel';
import { getPackageVersion, openComm, resumeRequest } from './connect';
import type { KernelMethods } from './protocol';
import type { ConnectionState, IKernelSession } from './tokens';
import { VERSION } from './version';

/** The other methods are `immediate`. */
const DISPATCH_MODES: Partial<Record<keyof KernelMethods, DispatchMode>> = {
  submit: 'background',
  create_report: 'background',
  commit: 'queued',
};

function describeFailure({ message }: Error): ConnectionState {
  return message.endsWith("No module named 'metacell_lab'")
    ? { status: 'no-package' }
    : { status: 'failed', reason: message };
}

export class KernelSession implements IKernelSession {
  readonly changed = new Signal<this, void>(this);
  readonly namespaceChanged = new Signal<this, void>(this);
  readonly disconnected = new Signal<this, Error>(this);

  connection: ConnectionState = { status: 'connecting' };
  isDisposed = false;

  private comm: Kernel.IComm | null = null;
  private channel: Channel | null = null;
  private connecting: Promise<void> | null = null;
  /** Incremented at each disconnection, which invalidates the connection attempt in progress. */
  private generation = 0;
  private runningMessageId: string | null = null;

  constructor(
    private readonly context: ISessionContext,
    private readonly trans: TranslationBundle,
  ) {
    context.kernelChanged.connect(this.onKernelChanged, this);
    context.statusChanged.connect(this.onStatusChanged, this);
    context.connectionStatusChanged.connect(this.onConnectionStatusChanged, this);
    context.iopubMessage.connect(this.onIOPubMessage, this);
    window.addEventListener('pagehide', this.closeComm);
  }

  get isBusy(): boolean {
    return this.runningMessageId !== null;
  }

  connect(): Promise<void> {
    if (this.channel || this.isDisposed) return Promise.resolve();
    const { generation } = this;
    return (this.connecting ??= this.openChannel()
      .catch(describeFailure)
      .then(connection => {
        if (generation !== this.generation) return;
        this.connecting = null;
        this.connection = connection;
        this.changed.emit();
      }));
  }

  async request<Method extends keyof KernelMethods>(
    method: Method,
    args: Parameters<KernelMethods[Method]>[0],
    options: RequestOptions = {},
  ): Promise<ReturnType<KernelMethods[Method]>> {
    if (!this.channel) {
      throw new MetacellError(
        this.trans.__('The kernel is not connected. Start it, run your cells, and try again.'),
      );
    }
    const mode = DISPATCH_MODES[method] ?? 'immediate';
    const reply = await this.channel.request(method, args, mode, options);
    return reply as ReturnType<KernelMethods[Method]>;
  }

  dispose(): void {
    if (this.isDisposed) return;
    this.isDisposed = true;
    window.removeEventListener('pagehide', this.closeComm);
    this.disconnect(this.trans.__('The notebook was closed.'));
    Signal.clearData(this);
  }

  private async openChannel(): Promise<ConnectionState> {
    const { context, generation, trans } = this;
    const kernel = context.session?.kernel;
    if (!kernel && !context.isReady && !context.hasNoKernel) return { status: 'connecting' };
    if (!kernel || kernel.status === 'dead') return { status: 'no-kernel' };
    if ((await kernel.info).language_info.name !== 'python') return { status: 'not-python' };

    const version = await getPackageVersion(kernel);
    if (version !== VERSION) return { status: 'version-mismatch', version };
    if (generation !== this.generation) return { status: 'connecting' };
    const comm = await openComm(kernel);
    if (generation !== this.generation) return { status: 'connecting' };
    this.comm = comm;
    this.channel = new Channel(
      comm,
      id => resumeRequest(kernel, comm, id),
      trans.__('The kernel’s reply was lost. Try again, and if that fails, reload the page.'),
    );
    return { status: 'ready' };
  }

  private readonly closeComm = (): void => {
    if (this.comm && !this.comm.isDisposed && this.context.session?.kernel?.isDisposed === false) {
      this.comm.close();
    }
    this.comm = null;
  };

  private disconnect(message: string): void {
    const reason = new MetacellError(message);
    this.generation++;
    this.channel?.close(reason);
    this.closeComm();
    this.channel = this.connecting = this.runningMessageId = null;
    this.connection = { status: 'connecting' };
    this.disconnected.emit(reason);
    this.changed.emit();
    this.namespaceChanged.emit();
  }

  private onKernelChanged(): void {
    this.comm = null;
    this.disconnect(
      this.trans.__('The kernel was shut down or changed. Run your cells, and then try again.'),
    );
  }

  private onStatusChanged(_: unknown, status: Kernel.Status): void {
    if (status !== 'restarting' && status !== 'autorestarting' && status !== 'dead') return;
    // The comm ended with the kernel process, so no close message is sent.
    this.comm = null;
    this.disconnect(
      this.trans.__('The kernel restarted, which stopped the job. Run your cells, and try again.'),
    );
  }

  private onConnectionStatusChanged(_: unknown, status: Kernel.ConnectionStatus): void {
    if (status === 'connected') this.namespaceChanged.emit();
    else if (this.channel || this.connecting) {
      this.disconnect(
        this.trans.__('The connection to the kernel was lost. Try again once it is back.'),
      );
    }
  }

  private onIOPubMessage(_: unknown, message: KernelMessage.IMessage): void {
    const parentId = message.parent_header.msg_id;
    if (KernelMessage.isExecuteInputMsg(message)) {
      this.runningMessageId = parentId;
      this.changed.emit();
    } else if (KernelMessage.isStatusMsg(message) && message.content.execution_state === 'idle') {
      if (parentId !== this.runningMessageId) return;
      this.runningMessageId = null;
      this.changed.emit();
      this.namespaceChanged.emit();
    }
  }
}
