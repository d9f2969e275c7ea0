import type { Worker } from '../executions/worker';
import type { OperationStore } from '../operations/store';
import type { Parts } from '../parts';

/** What the use cases in this folder are given. */
export interface Spending extends Parts {
  store: OperationStore;
  worker: Worker;
}
