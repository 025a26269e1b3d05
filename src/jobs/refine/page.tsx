import type { JobPage } from '../../panel/page';
import { listVerdictCaveats, VerdictsBody } from '../detect/page';
import type { DetectOutput } from '../detect/types';

export const refinePage: JobPage<DetectOutput> = {
  Body: VerdictsBody,
  listCaveats: listVerdictCaveats,
};
