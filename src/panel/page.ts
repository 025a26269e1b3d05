import type { TranslationBundle } from '@jupyterlab/translation';
import { type ComponentType, createContext, useContext } from 'react';
import type { JobOutput } from '../engine/execution/job';
import type { JobCall, ObjectInfo } from '../session/protocol';
import type { JobResult } from './results/tokens';
import type { INotebookModel } from './tokens';

export interface ModelProps {
  readonly model: INotebookModel;
}

export interface ResultProps<Output extends JobOutput = JobOutput> extends ModelProps {
  readonly result: JobResult<Output>;
}

export interface FormPreviewProps extends ModelProps {
  readonly input: ObjectInfo;
  /** The call that the form describes. Its options are not validated. */
  readonly call: JobCall;
}

/** A job's optional additions to the panel. A job without one gets the generic report page. */
export interface JobPage<Output extends JobOutput = JobOutput> {
  /** Replaces the figures and tables of the generic report page. */
  readonly Body?: ComponentType<ResultProps<Output>>;
  /** Controls in the header of the report page. */
  readonly Controls?: ComponentType<ResultProps<Output>>;
  /** Further actions below the result in the sidebar. */
  readonly Actions?: ComponentType<ResultProps<Output>>;
  /** What the summary page lists under "What to distrust", in addition to the notes. */
  readonly listCaveats?: (output: Output, trans: TranslationBundle) => string[];
  /** A preview below the fields of the form. */
  readonly FormPreview?: ComponentType<FormPreviewProps>;
}

/** The `JobPage` of each job that has one. Their output types differ. */
export type JobPages = Readonly<Record<string, object | undefined>>;

/** The pages are injected, because they import the panel's components. */
export const JobPagesContext = createContext<JobPages>({});

export function getJobPage(pages: JobPages, job: string): JobPage {
  return pages[job] ?? {};
}

export function useJobPage(job: string): JobPage {
  return getJobPage(useContext(JobPagesContext), job);
}
