// The engine bundle. Every thread in either host starts here.
import { expose } from 'comlink';
import { runJob } from '../../jobs/runners';
import { Coordinator } from '../coordinator';
import { CoordinatorEndpoint } from '../coordinator-endpoint';
import { getThreadRole } from '../worker-handle';
import { taskWorker } from '../task-worker';

if (getThreadRole() === 'coordinator') {
  expose(new CoordinatorEndpoint(new Coordinator(location.href, runJob)));
} else {
  // Tasks come from the thread that started this one, or through the port that it passes on.
  const exposeOnPort = ({ data }: MessageEvent): void =>
    data.tasks && expose(taskWorker, data.tasks);
  self.addEventListener('message', exposeOnPort);
  expose(taskWorker);
}
