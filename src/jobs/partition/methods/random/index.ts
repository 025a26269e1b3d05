import { Random } from '../../../../engine/core/stats/random';
import { getMetacellCount, type Partitioner } from '../../partitioner';

/** The control method: random metacells whose cell counts differ by at most 1 within a group. */
export const random: Partitioner = {
  async prepareGroup({ cells, seed }) {
    return async gamma => {
      const metacellCount = getMetacellCount(cells.length, gamma);
      return new Random(seed).shuffle(cells.map((_, index) => index % metacellCount));
    };
  },
};
