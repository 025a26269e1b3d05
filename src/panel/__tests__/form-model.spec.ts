import type { JobOptions } from '../../session/protocol';
import { FormModel } from '../form/form-model';
import { GeneIndex } from '../form/gene-index';
import { splitList } from '../form/values';
import { createObjectInfo } from './fake-kernel';

function createForm(settings: JobOptions = {}): FormModel {
  const form = new FormModel(
    { getObject: name => createObjectInfo(name!) },
    { getDefaults: () => settings },
  );
  form.selectCells('adata');
  return form;
}

const getOptions = (form: FormModel, job: string) => form.getCall(job)!.options;

test('roles fill the forms, and only new metacells are grouped', () => {
  const form = createForm();
  expect(getOptions(form, 'partition')).toMatchObject({
    groupby: ['patient', 'type'],
    key_added: 'metacell_2',
  });
  expect(getOptions(form, 'detect')).toMatchObject({ key: 'SEACell' });
  expect(getOptions(form, 'detect')).not.toHaveProperty('groupby');
  expect(getOptions(form, 'detect')).not.toHaveProperty('layer');
});

test('labels that one form selects apply to all forms, while the object has them', () => {
  const form = createForm();
  form.setValue('detect', 'key', 'other');
  expect(getOptions(form, 'aggregate').key).toBe('other');
  form.setRole('key', 'deleted');
  expect(getOptions(form, 'aggregate').key).toBe('SEACell');
});

test('a role that one form disables is passed as false, until Data sets it again', () => {
  const form = createForm();
  form.selectInput('traits', 'adata');
  expect(form.getValue('traits', 'donor')).toBe('patient');
  expect(getOptions(form, 'traits')).not.toHaveProperty('donor');
  form.setValue('traits', 'donor', null);
  expect(getOptions(form, 'traits').donor).toBe(false);
  expect(getOptions(form, 'partition').groupby).toContain('patient');
  form.setRole('donor', 'other');
  expect(getOptions(form, 'traits').donor).toBe('other');
});

test('the builders share an edited grouping, which follows later changes of the roles', () => {
  const form = createForm();
  form.setRole('donor', null);
  form.setValue('partition', 'groupby', ['other']);
  form.setRole('donor', 'patient');
  for (const job of ['partition', 'optimize']) {
    expect(getOptions(form, job).groupby).toEqual(['patient', 'other']);
  }
});

test('a joint modality is a list for a job that accepts one, and else its first choice', () => {
  const form = createForm();
  expect(getOptions(form, 'detect')).not.toHaveProperty('modality');
  form.setRole('modality', 'rna');
  expect(getOptions(form, 'detect').modality).toBe('rna');
  form.setRole('modality', 'atac + adt');
  expect(getOptions(form, 'partition').modality).toEqual(['atac', 'adt']);
  expect(getOptions(form, 'coexpression').modality).toBe('atac');
  expect(getOptions(form, 'links')).not.toHaveProperty('modality');
});

test('a job is not grouped by the labels that it is evaluated against', () => {
  const form = createForm();
  expect(getOptions(form, 'compare')).toMatchObject({ truth: 'type', groupby: ['patient'] });
  form.setValue('compare', 'groupby', []);
  expect(getOptions(form, 'partition').groupby).toEqual(['type']);
});

test('a call omits the options that are at their default', () => {
  expect(getOptions(createForm(), 'detect')).toEqual({ key: 'SEACell' });
});

test('an entered value overrides the setting, which overrides the default', () => {
  const form = createForm({ gamma: 50 });
  expect(getOptions(form, 'partition').gamma).toBe(50);
  form.setValue('partition', 'gamma', ' 7.5 ');
  expect(getOptions(form, 'partition').gamma).toBe(7.5);
});

test('text that is not a number is passed to Python’s validation', () => {
  const form = createForm();
  form.setValue('optimize', 'gammas', '[10, 20; x]');
  expect(getOptions(form, 'optimize').gammas).toEqual([10, 20, 'x']);
});

test('selecting another object keeps numeric values, and resets column names', () => {
  const form = createForm();
  form.setOptions('partition', { gamma: 30, groupby: ['other'] });
  form.selectCells('second');
  expect(getOptions(form, 'partition')).toMatchObject({
    gamma: 30,
    groupby: ['patient', 'type'],
  });
});

test.each(['A, B-1;C', 'A\r\nB-1\tC\r\n', "['A', 'B-1', 'C']", 'c("A", "B-1", "C")'])(
  'a list can be pasted as %j',
  text => expect(splitList(text)).toEqual(['A', 'B-1', 'C']),
);

test('genes complete in any case, and match only where that is unambiguous', () => {
  const index = new GeneIndex(['ABCD4', 'CD40', 'CD4', 'Mt1', 'MT1']);
  expect(index.findCompletions('cd4', 5)).toEqual(['CD4', 'CD40', 'ABCD4']);
  expect(['cd4', 'Mt1', 'mt1'].map(query => index.resolveName(query))).toEqual([
    'CD4',
    'Mt1',
    null,
  ]);
});

test('an accent matches however it is encoded', () => {
  expect(new GeneIndex(['m\u00e9nage']).resolveName('me\u0301nage')).toBe('m\u00e9nage');
});
