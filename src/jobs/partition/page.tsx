import type { JobPage } from '../../panel/page';
import { GroupPreview } from './page-preview';

export const partitionPage: JobPage = { FormPreview: GroupPreview };
