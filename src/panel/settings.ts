import type { ISettingRegistry } from '@jupyterlab/settingregistry';
import type { ISignal } from '@lumino/signaling';
import type { OptionSpec } from '../engine/declaration/spec';
import type { JobOptions } from '../session/protocol';
import type { ISettings } from './tokens';
import { FORM_JOBS, getSpec } from './workflow';

/** Each worker holds its own batch of cells, so memory grows with the worker count. */
const MAX_AUTOMATIC_WORKERS = 8;

/** The JSON schema of the setting for an option. Null if no one value suits every data set. */
function createOptionSchema(name: string, option: OptionSpec): object | null {
  if (name === 'modality' || option.form?.hidden || option.form?.isDataDependent) return null;
  const common = {
    title: option.label,
    description: option.help,
    default: option.default ?? undefined,
  };
  switch (option.type) {
    case 'integer':
    case 'number':
      return { ...common, type: option.type, minimum: option.min, maximum: option.max };
    case 'numbers':
      return { ...common, type: 'array', items: { type: 'number', minimum: option.min } };
    case 'boolean':
      return { ...common, type: 'boolean' };
    case 'choice':
      return { ...common, type: 'string', enum: option.choices };
    default:
      return null;
  }
}

function createJobSchema(job: string): ISettingRegistry.IProperty {
  const { label, options } = getSpec(job);
  const properties = Object.entries(options)
    .map(([name, option]) => [name, createOptionSchema(name, option)] as const)
    .filter(([, schema]) => schema);
  const schema = {
    title: label,
    type: 'object',
    properties: Object.fromEntries(properties),
    additionalProperties: false,
    // The Settings Editor shows the default of a section, and ignores those of its properties.
    default: Object.fromEntries(
      properties.map(([name]) => [name, options[name].default ?? undefined]),
    ),
  };
  // Removes the undefined values, which the registry rejects.
  return JSON.parse(JSON.stringify(schema));
}

/** The user's settings. The schema is extended with a section of defaults for each job. */
export class Settings implements ISettings {
  private constructor(private readonly source: ISettingRegistry.ISettings) {}

  static async load(registry: ISettingRegistry, id: string): Promise<Settings> {
    registry.transform(id, {
      fetch: plugin => {
        const sections = Object.fromEntries(FORM_JOBS.map(job => [job, createJobSchema(job)]));
        const properties = { ...plugin.schema.properties, ...sections };
        return { ...plugin, schema: { ...plugin.schema, properties } };
      },
    });
    return new Settings(await registry.load(id));
  }

  get changed(): ISignal<unknown, void> {
    return this.source.changed;
  }

  get workers(): number {
    const workers = this.source.composite.workers as number;
    return workers || Math.min(navigator.hardwareConcurrency, MAX_AUTOMATIC_WORKERS);
  }

  get maxNonZeros(): number {
    return 1e6 * (this.source.composite.browserLimit as number);
  }

  getDefaults(job: string): JobOptions {
    return (this.source.composite[job] ?? {}) as JobOptions;
  }
}
