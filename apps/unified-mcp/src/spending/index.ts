import type { Tool } from '../dispatch/tool';
import { Worker } from '../executions/worker';
import type { StoreConnection } from '../operations/connection';
import { OperationStore } from '../operations/store';
import type { Parts } from '../parts';
import { spendingTools, type OtherStatus } from './tools';

export function createSpending(
  parts: Parts,
  connection: StoreConnection,
  { otherStatus }: { otherStatus?: OtherStatus } = {},
): { tools: Tool[]; worker: Worker; store: OperationStore } {
  const store = new OperationStore(connection);
  const worker = new Worker(parts, store);
  return { tools: spendingTools({ ...parts, store, worker }, otherStatus), worker, store };
}
