import type { CallContext, Outcome } from '../dispatch/tool';
import type { Worker } from '../executions/worker';
import type { Operation } from '../operations/operation';
import type { OperationStore } from '../operations/store';
import type { Parts } from '../parts';

/** What the use cases in this folder are given. */
export interface Spending extends Parts {
  store: OperationStore;
  worker: Worker;
  /** Carries on with a priced tool's call. */
  resumeToolCall(operation: Operation, context: CallContext): Promise<Outcome>;
}
