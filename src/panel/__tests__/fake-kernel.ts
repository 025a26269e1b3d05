/** An in-memory kernel for the model's tests. Each object has a version that stands for its data. */
import { Signal } from '@lumino/signaling';
import type { JobCall, ObjectInfo, StoredResultInfo } from '../../session/protocol';
import { NotebookModel } from '../model/notebook-model';
import type { StudyStep } from '../model/study';
import { getSpec } from '../workflow';

export const trans: any = {
  __: (text: string, ...values: unknown[]) =>
    text.replace(/%(\d)/g, (_, index) => `${values[index - 1]}`),
};

export function createObjectInfo(variable: string): ObjectInfo {
  return {
    variable,
    rowCount: 100,
    featureCount: 10,
    modalities: [],
    sourceVariable: null,
    columns: ['patient', 'type', 'SEACell', 'other'].map(name => ({ name, isCategorical: true })),
    layers: ['X', 'counts'],
    embeddings: [],
    countsLayer: 'counts',
    countsError: null,
    proposal: {
      modality: 'rna',
      key: 'SEACell',
      donor: 'patient',
      batch: null,
      cell_type: 'type',
      condition: null,
    },
    freeKeys: { partition: 'metacell_2' },
    results: [],
    ancestors: [],
  };
}

interface FakeObject {
  version: number;
  results: StoredResultInfo[];
  ancestors: StoredResultInfo[];
}

class FakeKernel {
  readonly changed = new Signal(this);
  readonly namespaceChanged = new Signal(this);
  readonly disconnected = new Signal<this, Error>(this);
  readonly connection = { status: 'ready' };
  readonly objects = new Map<string, FakeObject>();
  conflicts: string[] = [];
  private readonly outputs = new Map<string, object>();

  async connect() {}
  dispose() {}

  assign(variable: string, version = 0) {
    this.objects.set(variable, { version, results: [], ancestors: [] });
  }

  restart() {
    this.objects.clear();
    this.disconnected.emit(
      Object.assign(new Error('The kernel restarted'), { name: 'MetacellError' }),
    );
  }

  /** The result of `call`, whose parents are the stored results of the jobs that it requires. */
  submit({ job, variable, options }: JobCall) {
    const { version, results } = this.objects.get(variable)!;
    return {
      key: job,
      options,
      fingerprint: { version },
      parentIds: results.filter(it => getSpec(job).requires?.includes(it.job)).map(({ id }) => id),
      inputNotes: [],
      extraOutput: {},
      host: 'browser',
      output: { summary: `${job} ${JSON.stringify(options)}`, notes: [] },
    };
  }

  /** Stores the result of `call`, as a Python call does. */
  store(call: JobCall, assign: string | null = null): string {
    const { output, ...submission } = this.submit(call);
    const id = JSON.stringify([call.job, submission]);
    const source = this.objects.get(call.variable)!;
    if (assign) this.assign(assign);
    const target = this.objects.get(assign ?? call.variable)!;
    target.ancestors.push(...source.results);
    target.results = [
      ...target.results.filter(({ job }) => job !== call.job),
      { ...submission, id, job: call.job, modality: null, changedInputs: [], locations: [] },
    ];
    this.outputs.set(id, output);
    return id;
  }

  async request(method: string, args: any) {
    if (method === 'load_output') return this.outputs.get(args.id);
    if (method === 'get_state') return this.getState(args);
    if (method !== 'commit') return null;
    const isBlocked = this.conflicts.some(conflict => !args.overwrite.includes(conflict));
    return isBlocked
      ? { conflicts: this.conflicts, id: null }
      : { conflicts: [], id: this.store(args, args.assign) };
  }

  private getState({ variables, results }: { variables: string[]; results: any[] }) {
    const findChanges = (variable: string, fingerprint: any) => {
      const object = this.objects.get(variable);
      return !object ? null : object.version === fingerprint.version ? [] : ['X'];
    };
    return {
      variables: [...this.objects.keys()],
      objects: variables
        .filter(variable => this.objects.has(variable))
        .map(variable => ({
          ...createObjectInfo(variable),
          ancestors: [...this.objects.get(variable)!.ancestors],
          results: this.objects
            .get(variable)!
            .results.map(it => ({ ...it, changedInputs: findChanges(variable, it.fingerprint) })),
        })),
      changedInputs: results.map(({ variable, fingerprint }) => findChanges(variable, fingerprint)),
    };
  }
}

/** A refreshed model of a kernel that holds `adata` and `other`. */
export async function createModel(studySteps: StudyStep[] = [], kernel = new FakeKernel()) {
  if (kernel.objects.size === 0) for (const variable of ['other', 'adata']) kernel.assign(variable);
  const host = { confirmOverwrite: jest.fn(async () => true), openReport: jest.fn() };
  const runner = {
    run: jest.fn(async (_: unknown, ...[call]: [JobCall, any]) => kernel.submit(call)),
  };
  const settings = { changed: new Signal({}), getDefaults: () => ({}), workers: 1, maxNonZeros: 9 };
  const model = new NotebookModel({
    session: kernel,
    runner,
    host,
    settings,
    trans,
    studySteps,
  } as any);
  await model.refresh();
  return { model, kernel, host, runner };
}
