import { sum } from 'd3-array';
import type { ReactElement } from 'react';
import { formatInteger } from '../../engine/text';
import { useRequest } from '../../panel/components/hooks';
import type { FormPreviewProps } from '../../panel/page';
import { getSpec } from '../../panel/workflow';
import { getMetacellCount } from './partitioner';

const MAX_BAR_COUNT = 60;

/** A bar for each of the descending `sizes`, or for evenly spaced ones if there are many. */
function SizeBars({ sizes, gamma }: { sizes: Int32Array; gamma: number }): ReactElement {
  const barCount = Math.min(sizes.length, MAX_BAR_COUNT);
  return (
    <div className="mcl-Preview-bars" aria-hidden>
      {Array.from({ length: barCount }, (_, index) => {
        const size = sizes[Math.round((index * (sizes.length - 1)) / (barCount - 1))];
        const className = size < gamma ? 'mcl-mod-small' : undefined;
        return (
          <i key={index} className={className} style={{ height: `${(100 * size) / sizes[0]}%` }} />
        );
      })}
    </div>
  );
}

/** The sizes of the groups that `call` builds within, and the expected number of metacells. */
export function GroupPreview({ model, input, call }: FormPreviewProps): ReactElement | null {
  const { session, trans } = model;
  const { methods, partitions } = call.options;
  const groupby = (call.options.groupby ?? []) as string[];
  const { value: sizes } = useRequest(
    signal => session.request('get_group_sizes', { variable: input.variable, groupby }, { signal }),
    [input, JSON.stringify(groupby)],
  );
  const { options } = getSpec(call.job);
  const name = 'gamma' in options ? 'gamma' : 'gammas';
  const gammas = [call.options[name] ?? options[name].default]
    .flat()
    .filter(gamma => typeof gamma === 'number')
    .filter(gamma => gamma >= 1);
  if (!sizes?.length || gammas.length === 0 || (partitions && !methods)) return null;

  const maxGamma = Math.max(...gammas);
  const [minCount, maxCount] = [maxGamma, Math.min(...gammas)].map(gamma =>
    sum(sizes, size => getMetacellCount(size, gamma)),
  );
  const smallGroupCount = sizes.filter(size => size < maxGamma).length;
  return (
    <div className="mcl-Preview" role="status">
      {sizes.length > 1 && <SizeBars sizes={sizes} gamma={maxGamma} />}
      <p>
        {sizes.length > 1
          ? trans.__(
              '%1 groups of %2 to %3 cells.',
              ...[sizes.length, sizes.at(-1)!, sizes[0]].map(formatInteger),
            )
          : trans._n(
              'One group of %2 cell.',
              'One group of %2 cells.',
              sizes[0],
              formatInteger(sizes[0]),
            )}
      </p>
      <p>
        <strong>
          {minCount < maxCount
            ? trans.__(
                'Expect %1 to %2 metacells.',
                formatInteger(minCount),
                formatInteger(maxCount),
              )
            : trans._n(
                'Expect %2 metacell.',
                'Expect about %2 metacells.',
                minCount,
                formatInteger(minCount),
              )}
        </strong>
      </p>
      {smallGroupCount > 0 && (
        <p>
          {trans._n(
            '%1 group has fewer than %2 cells.',
            '%1 groups have fewer than %2 cells.',
            smallGroupCount,
            maxGamma,
          )}
        </p>
      )}
    </div>
  );
}
