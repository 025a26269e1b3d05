import { Signal } from '@lumino/signaling';
import type { OptionSpec } from '../../engine/declaration/spec';
import type { JobCall, JobOptions, ObjectInfo, OptionValue } from '../../session/protocol';
import type { IObjectCache, ISettings } from '../tokens';
import { getInputSelector, getSpec, isBuilder, isJob, type Step } from '../workflow';
import type { FormState, FormValue, IFormModel, Roles } from './tokens';
import { isPortable, toFormValue, toOptionValue } from './values';

const GROUPING_ROLES = ['donor', 'condition', 'cell_type'] as const;
/** The options that the Data step sets for every job on the cells. */
const SHARED_OPTIONS = ['layer', 'modality', 'key'];

const OBJECT_DEFAULTS = {
  metacells: null,
  inputs: {},
  roles: {},
  grouping: { added: [], removed: [] },
} satisfies Partial<FormState>;

function hasColumn(object: ObjectInfo | null, column: string | null): boolean {
  return object?.columns.some(({ name }) => name === column) ?? false;
}

export class FormModel implements IFormModel {
  readonly changed = new Signal<this, void>(this);
  state: FormState = {
    ...OBJECT_DEFAULTS,
    step: 'data',
    stepJobs: {},
    cells: null,
    assign: 'metacells',
    forms: {},
  };

  constructor(
    private readonly objects: Pick<IObjectCache, 'getObject'>,
    private readonly settings: Pick<ISettings, 'getDefaults'>,
  ) {}

  /** A selected column or layer applies only while the object has it. */
  get roles(): Roles | null {
    const cells = this.objects.getObject(this.state.cells);
    if (!cells) return null;
    const overrides = Object.entries(this.state.roles).filter(
      ([role, value]) =>
        value === null ||
        role === 'modality' ||
        (role === 'layer' ? cells.layers.includes(value) : hasColumn(cells, value)),
    );
    return { ...cells.proposal, layer: null, ...Object.fromEntries(overrides) };
  }

  /** The cells and every other object that a form refers to as its input. */
  get selectedVariables(): string[] {
    const { cells, metacells, inputs } = this.state;
    return [...new Set([cells, metacells, ...Object.values(inputs)].flatMap(name => name ?? []))];
  }

  update(changes: Partial<FormState>): void {
    this.state = { ...this.state, ...changes };
    this.changed.emit();
  }

  openStep(step: Step | null): void {
    this.update({ step });
  }

  openJob(job: string): void {
    const { step } = getSpec(job);
    if (step) this.update({ step, stepJobs: { ...this.state.stepJobs, [step]: job } });
  }

  selectCells(cells: string): void {
    this.update({ ...OBJECT_DEFAULTS, cells, forms: this.filterForms(isPortable) });
  }

  getInput(job: string): string | null {
    const { cells, inputs, metacells } = this.state;
    const selector = getInputSelector(job);
    if (selector === null) return cells;
    return inputs[selector] ?? (getSpec(selector).inputKind === 'any' ? cells : metacells);
  }

  selectInput(job: string, variable: string): void {
    this.update({ inputs: { ...this.state.inputs, [getInputSelector(job)!]: variable } });
  }

  setAssign(assign: string): void {
    this.update({ assign });
  }

  /** The new value applies to every form, including those in which the old one was overridden. */
  setRole(role: keyof Roles, value: string | null): void {
    const { added, removed } = this.state.grouping;
    this.update({
      roles: { ...this.state.roles, [role]: value },
      grouping: { added, removed: removed.filter(column => column !== value) },
      forms: this.filterForms(option => option.role !== role),
    });
  }

  getValue(job: string, name: string): FormValue {
    if (this.isShared(job, name)) return this.roles?.[name] ?? null;
    if (name === 'groupby' && isBuilder(job)) return this.getGrouping(job);
    const entered = this.state.forms[job]?.[name];
    if (entered !== undefined) return entered;
    const option = getSpec(job).options[name];
    const setting = this.settings.getDefaults(job)[name];
    const hasSetting = setting !== undefined && String(setting) !== '';
    return (
      this.getProposal(job, name) ?? toFormValue(option, hasSetting ? setting : option.default)
    );
  }

  setValue(job: string, name: string, value: FormValue): void {
    const { forms } = this.state;
    if (this.isShared(job, name)) this.setRole(name, value as string | null);
    else if (name === 'groupby' && isBuilder(job)) this.setGrouping(job, (value ?? []) as string[]);
    else this.update({ forms: { ...forms, [job]: { ...forms[job], [name]: value } } });
  }

  setOptions(job: string, options: JobOptions): void {
    for (const [name, value] of Object.entries(options)) {
      this.setValue(job, name, toFormValue(getSpec(job).options[name], value));
    }
  }

  /** Default values are omitted, because passing an option can have an effect of its own. */
  getCall(job: string): JobCall | null {
    const variable = this.getInput(job);
    if (variable === null) return null;
    const proposal = this.objects.getObject(variable)?.proposal;
    const options = Object.entries(getSpec(job).options).flatMap(([name, option]) => {
      // The kernel derives such a modality from the labels, unless the user selected one.
      const isDerived = name === 'modality' && option.type === 'choice' && option.default === null;
      if (option.form?.hidden || (isDerived && !this.state.roles.modality)) return [];
      let value: OptionValue = toOptionValue(option, this.getValue(job, name));
      // A role is null to accept the kernel's proposal, and false to disable it.
      if (option.role) value = value === proposal?.[option.role] ? null : (value ?? false);
      const isDefault = name !== 'key' && JSON.stringify(value) === JSON.stringify(option.default);
      return value === null || isDefault ? [] : [[name, value]];
    });
    return { job, variable, options: Object.fromEntries(options) };
  }

  private isShared(job: string, name: string): name is keyof Roles {
    return SHARED_OPTIONS.includes(name) && this.getInput(job) === this.state.cells;
  }

  private filterForms(predicate: (option: OptionSpec) => boolean): FormState['forms'] {
    const forms = Object.entries(this.state.forms).filter(([job]) => isJob(job));
    return Object.fromEntries(
      forms.map(([job, form = {}]) => {
        const { options } = getSpec(job);
        const values = Object.entries(form).filter(
          ([name]) => options[name] && predicate(options[name]),
        );
        return [job, Object.fromEntries(values)];
      }),
    );
  }

  private getRoleColumns(): Set<string> {
    const { roles } = this;
    return new Set(GROUPING_ROLES.flatMap(role => roles?.[role] ?? []));
  }

  /** The columns that `job` evaluates its metacells against. Grouping by them would be circular. */
  private getEvaluatedColumns(job: string): Set<FormValue> {
    const options = Object.entries(getSpec(job).options);
    const names = options.filter(([, { type, role }]) => type === 'column' && !role);
    return new Set(names.map(([name]) => this.getValue(job, name)));
  }

  private getSharedGrouping(): Set<string> {
    const { added, removed } = this.state.grouping;
    return this.getRoleColumns().difference(new Set(removed)).union(new Set(added));
  }

  private getGrouping(job: string): string[] {
    return [...this.getSharedGrouping().difference(this.getEvaluatedColumns(job))];
  }

  private setGrouping(job: string, columns: readonly string[]): void {
    const hidden = this.getSharedGrouping().intersection(this.getEvaluatedColumns(job));
    const [proposed, selected] = [this.getRoleColumns(), new Set(columns).union(hidden)];
    const added = [...selected.difference(proposed)];
    this.update({ grouping: { added, removed: [...proposed.difference(selected)] } });
  }

  private getProposal(job: string, name: string): FormValue {
    const { role, form, type } = getSpec(job).options[name];
    const input = this.objects.getObject(this.getInput(job));
    if (name === 'key_added') return input?.freeKeys[job] ?? null;
    if (name === 'modality') return input?.proposal.modality ?? null;
    // Metacells inherit the columns of their cells. Another object has a proposal of its own.
    const column = (role ? [role] : (form?.proposedFrom ?? []))
      .map(role => {
        const selected = this.state.roles[role];
        return selected === null || hasColumn(input, selected ?? null)
          ? selected
          : input?.proposal[role];
      })
      .find(Boolean);
    if (!column) return null;
    return type === 'columns' ? [column] : column;
  }
}
