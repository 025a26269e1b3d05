import { replaceOptionNames } from '../model/messages';
import { trans } from './fake-kernel';

test.each([
  ['cutoff=0.3 flags more.', '“Cutoff” = 0.3 flags more.'],
  ['Change it with seed=.', 'Change it with “Seed”.'],
  ['One group was skipped (see .skipped).', 'One group was skipped (see the report’s tables).'],
  ['Run ml.detect(adata, cutoff=0.1) first.', null],
  ["There is no column 'seed=6'.", null],
  ['Build with method="balanced", or toString=.', null],
])('the option names in “%s” are replaced outside code and quotes', (text, expected) => {
  expect(replaceOptionNames('detect', text, trans)).toBe(expected ?? text);
});
