import { Signal } from '@lumino/signaling';
import type { JobOutput } from '../../engine/execution/job';
import type { JobCall, JobOptions, ObjectInfo, StoredResultInfo } from '../../session/protocol';
import { getSpec } from '../workflow';
import { createAddress } from './result';
import type { IResultStore, JobResult } from './tokens';

/** A result that this page computed or revised. It outlives its commit, so it can be rewritten. */
export type Draft = JobResult & { readonly call: JobCall };

/** What the kernel reported at one refresh. */
export interface KernelSnapshot {
  readonly objects: readonly ObjectInfo[];
  /** By result id. A result without an output is not listed. */
  readonly outputs: ReadonlyMap<string, JobOutput>;
  /** The changed inputs of the drafts that were checked, by their fingerprint. */
  readonly changedInputs: ReadonlyMap<unknown, readonly string[] | null>;
}

export const EMPTY_SNAPSHOT: KernelSnapshot = {
  objects: [],
  outputs: new Map(),
  changedInputs: new Map(),
};

const RESULTS_LOCATION = "uns['metacell_lab']";

function createStoredResult(
  info: StoredResultInfo,
  { variable, sourceVariable }: ObjectInfo,
  output: JobOutput,
): JobResult {
  const { job, key, modality, options } = info;
  const container = modality ? `${variable}['${modality}']` : variable;
  const input = getSpec(job).outputKind ? sourceVariable : variable;
  return {
    ...info,
    address: createAddress(variable, job, key),
    locations: (info.locations.length > 0 ? info.locations : [RESULTS_LOCATION]).map(
      location => `${container}.${location}`,
    ),
    variable,
    call: input === null ? null : { job, variable: input, options },
    output,
    host: null,
    hasOverwritten: false,
    isStored: true,
  };
}

/**
 * Derives the results from the drafts and the last snapshot. No flag records that a result was
 * written: a result is stored if and only if the snapshot lists its id.
 */
export class ResultStore implements IResultStore {
  readonly changed = new Signal<this, void>(this);
  all: readonly JobResult[] = [];

  private readonly drafts = new Map<string, Draft>();
  private snapshot = EMPTY_SNAPSHOT;
  /** The stored results and their ancestors. */
  private resultsById = new Map<string, JobResult>();
  private storedResults: JobResult[] = [];
  /** Every address that has had a result, in the order of its last change. */
  private readonly addressOrder = new Set<string>();

  constructor(private readonly getSelectedVariables: () => readonly string[]) {}

  getLatest<Output extends JobOutput>(
    job: string,
    input?: string | null,
  ): JobResult<Output> | null {
    const hasInput = ({ call }: JobResult): boolean =>
      input === undefined || call === null || call.variable === input;
    const latest = this.all.findLast(result => result.job === job && hasInput(result));
    return (latest as JobResult<Output> | undefined) ?? null;
  }

  getChain(results: readonly JobResult[]): JobResult[] {
    const chain = new Map<string | JobResult, JobResult>();
    const visited = new Set<string | JobResult>();
    const visit = (result: JobResult | undefined): void => {
      if (!result || visited.has(result.id ?? result)) return;
      visited.add(result.id ?? result);
      for (const id of result.parentIds) visit(this.resultsById.get(id));
      chain.set(result.id ?? result, result);
    };
    results.forEach(visit);
    return [...chain.values()];
  }

  getReplacedAncestors(result: JobResult): JobResult[] {
    const chain = this.getChain([result]);
    // A job that replaces its own input, as a second split does, is not outdated by that.
    const lastByKey = new Map(chain.map(step => [JSON.stringify([step.job, step.key]), step]));
    return [...lastByKey.values()].filter(({ id, job, key }) => {
      const current = this.all.filter(other => other.job === job && other.key === key);
      return current.length > 0 && !current.some(other => other.id === id);
    });
  }

  revise(result: JobResult, output: JobOutput, options: JobOptions): void {
    const { call } = result;
    if (!call) return;
    this.addDraft({
      ...result,
      call: { ...call, options: { ...call.options, ...options } },
      options: { ...result.options, ...options },
      output,
      id: null,
    });
  }

  discard({ address }: JobResult): void {
    this.drafts.delete(address);
    this.derive();
  }

  /** Adds or replaces the draft at its address, and returns it as `all` lists it. */
  addDraft(draft: Draft): JobResult {
    this.drafts.set(draft.address, draft);
    this.moveToEnd(draft.address);
    this.derive();
    return this.resolveDraft(draft);
  }

  /** The selected drafts that `objects` do not store. The kernel must check their inputs. */
  getUnstoredDrafts(objects: readonly ObjectInfo[]): Draft[] {
    const isStored = ({ id, variable }: Draft): boolean =>
      objects.some(
        object => object.variable === variable && object.results.some(it => it.id === id),
      );
    return this.getSelectedDrafts().filter(draft => !isStored(draft));
  }

  /** The outputs of the committed drafts, by id. They need not be loaded from the kernel. */
  getCommittedOutputs(): [string, JobOutput][] {
    return [...this.drafts.values()].flatMap(({ id, output }) => (id ? [[id, output]] : []));
  }

  update(snapshot: KernelSnapshot): void {
    const previous = this.storedResults;
    const knownVariables = new Set(this.snapshot.objects.map(({ variable }) => variable));
    const read = (field: 'results' | 'ancestors'): JobResult[] =>
      snapshot.objects.flatMap(object =>
        object[field].flatMap(info => {
          const output = snapshot.outputs.get(info.id);
          return output ? [createStoredResult(info, object, output)] : [];
        }),
      );
    this.snapshot = snapshot;
    this.storedResults = read('results');
    this.resultsById = new Map(
      [...read('ancestors'), ...this.storedResults].map(it => [it.id!, it]),
    );

    // The unwritten drafts of an object that is selected again are newer than what it stores.
    const resumed = this.getSelectedDrafts().filter(
      ({ id, call }) => id === null && !knownVariables.has(call.variable),
    );
    for (const stored of this.storedResults) {
      if (previous.some(({ id, address }) => id === stored.id && address === stored.address))
        continue;
      const draft = this.drafts.get(stored.address);
      if (draft && draft.id !== stored.id && !resumed.includes(draft))
        this.drafts.delete(draft.address);
      this.moveToEnd(stored.address);
    }
    for (const { address } of resumed) this.moveToEnd(address);
    for (const draft of this.getUnstoredDrafts(snapshot.objects)) {
      // The page has no copy of the matrix of an object that a job returned.
      if (draft.id !== null && getSpec(draft.job).outputKind) this.drafts.delete(draft.address);
    }
    this.derive();
  }

  /** Recomputes `all`. Call it when the selected variables change. */
  derive(): void {
    const drafts = this.getSelectedDrafts();
    const stored = this.storedResults.filter(
      result =>
        this.isSelected(result) && !drafts.some(({ address }) => address === result.address),
    );
    const order = [...this.addressOrder];
    this.all = [...stored, ...drafts.map(draft => this.resolveDraft(draft))].sort(
      (a, b) => order.indexOf(a.address) - order.indexOf(b.address),
    );
    this.changed.emit();
  }

  private resolveDraft(draft: Draft): JobResult {
    const stored = this.storedResults.find(
      result => result.id === draft.id && result.address === draft.address,
    );
    if (stored) {
      const { locations, changedInputs, parentIds } = stored;
      return { ...draft, isStored: true, locations, changedInputs, parentIds };
    }
    const exists = this.snapshot.objects.some(({ variable }) => variable === draft.call.variable);
    const checked = this.snapshot.changedInputs.get(draft.fingerprint);
    const changedInputs = !exists ? null : checked === undefined ? [] : checked;
    return { ...draft, isStored: false, locations: [], changedInputs };
  }

  private getSelectedDrafts(): Draft[] {
    return [...this.drafts.values()].filter(draft =>
      this.isSelected(draft.id === null ? draft.call : draft),
    );
  }

  private isSelected({ variable }: { variable: string }): boolean {
    return this.getSelectedVariables().includes(variable);
  }

  private moveToEnd(address: string): void {
    this.addressOrder.delete(address);
    this.addressOrder.add(address);
  }
}
