import type { ReactElement } from 'react';
import { Slider } from '../../panel/components/slider';
import type { ModelProps } from '../../panel/page';
import { isRevisable, reviseThresholds, type VerdictResult } from './page-actions';

const CUTOFFS = [
  0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5,
];
const WEIGHTS = Array.from({ length: 21 }, (_, step) => step / 20);

export interface VerdictProps extends ModelProps {
  readonly result: VerdictResult;
}

export function CutoffSlider({ model, result }: VerdictProps): ReactElement {
  return (
    <Slider
      label={model.trans.__('Cutoff')}
      help={model.trans.__('The fraction of homogeneous metacells that may be flagged.')}
      stops={CUTOFFS}
      value={result.output.cutoff}
      onChange={cutoff => reviseThresholds(model, result, { cutoff })}
    />
  );
}

/** The cutoff and the weight. Changing them reclassifies the same statistics, without a new run. */
export function ThresholdControls({ model, result }: VerdictProps): ReactElement | null {
  if (!isRevisable(result)) return null;
  return (
    <>
      <CutoffSlider model={model} result={result} />
      <Slider
        label={model.trans.__('Weight')}
        help={model.trans.__('The weight of DubRate in the Score, relative to ZeroRate.')}
        stops={WEIGHTS}
        value={result.output.weight}
        onChange={weight => reviseThresholds(model, result, { weight })}
      />
    </>
  );
}
