import type { ReactElement } from 'react';
import type { ObjectInfo } from '../../session/protocol';
import type { ModelProps } from '../page';
import { getSpec } from '../workflow';
import { MultiSelect } from './chips';
import { type ControlIds, Field } from './field';
import { GeneSearch } from './gene-search';
import { Select } from './select';
import { TextInput } from './text-input';
import type { FormValue } from './tokens';

interface OptionFieldProps extends ModelProps {
  readonly input: ObjectInfo;
  readonly job: string;
  readonly name: string;
}

export function getCategoricalColumns({ columns }: ObjectInfo): string[] {
  return columns.filter(column => column.isCategorical).map(column => column.name);
}

function Control({ model, input, job, name, ...ids }: OptionFieldProps & ControlIds): ReactElement {
  const { form, objects, trans } = model;
  const option = getSpec(job).options[name];
  const value = form.getValue(job, name);
  const onChange = (value: FormValue): void => form.setValue(job, name, value);
  const single = { ...ids, value: value as string | null, onChange };
  const multiple = { ...ids, values: [(value as string[] | null) ?? []].flat(), onChange, trans };
  const getNullLabel = (fallback: string): string | undefined => {
    if (option.form?.nullLabel) return trans.__(option.form.nullLabel);
    return option.default === null ? fallback : undefined;
  };
  const [automatic, none] = [trans.__('Automatic'), trans.__('None')].map(getNullLabel);
  const isGrouping =
    option.role || name === 'key' || name === 'groupby' || option.type === 'object';
  const columns = isGrouping ? getCategoricalColumns(input) : input.columns.map(({ name }) => name);

  switch (option.type) {
    case 'boolean':
      return (
        <input
          {...ids}
          type="checkbox"
          checked={value === true}
          onChange={event => onChange(event.target.checked)}
        />
      );
    case 'choice':
      return <Select {...single} choices={option.choices} nullLabel={automatic} />;
    case 'choices':
      return <MultiSelect {...multiple} choices={option.choices} />;
    case 'column':
      return <Select {...single} choices={columns} nullLabel={none} />;
    case 'columns':
      return <MultiSelect {...multiple} choices={columns} />;
    case 'layer':
      // Any other layer option refers to a second object.
      if (name !== 'layer') return <TextInput {...single} placeholder={automatic} />;
      return <Select {...single} choices={input.layers} nullLabel={automatic} />;
    case 'embedding':
      return <Select {...single} choices={input.embeddings} nullLabel={automatic} />;
    case 'genes': {
      const layer = (form.getCall(job)?.options.layer ?? null) as string | null;
      return (
        <GeneSearch
          {...multiple}
          getGeneNames={() => objects.getGeneNames(input.variable, layer)}
        />
      );
    }
    case 'object': {
      if (option.form?.source === 'columns') return <MultiSelect {...multiple} choices={columns} />;
      // The modules may be those of the input itself.
      const variables = (objects.variables ?? []).filter(
        variable => variable !== input.variable || option.form?.source === 'modules',
      );
      return <Select {...single} choices={variables} nullLabel={none} />;
    }
    case 'path':
      return <TextInput {...single} placeholder={trans.__('Path from the kernel’s directory')} />;
    default:
      return <TextInput {...single} placeholder={automatic ?? String(option.default)} />;
  }
}

/** The field of the option `name` of `job`, as its spec declares it. */
export function OptionField(props: OptionFieldProps): ReactElement {
  const { trans } = props.model;
  const { label, help, type } = getSpec(props.job).options[props.name];
  const wide = type === 'genes' || type === 'path' || type === 'numbers';
  return (
    <Field label={trans.__(label)} help={trans.__(help)} wide={wide}>
      {ids => <Control {...props} {...ids} />}
    </Field>
  );
}
