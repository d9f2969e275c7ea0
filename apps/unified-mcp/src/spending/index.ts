import type { Tool } from '../dispatch/tool';
import { Worker } from '../executions/worker';
import { OperationStore } from '../operations/store';
import type { StoreConnection } from '../operations/store-connection';
import type { Parts } from '../parts';
import type { Spending } from './spending';
import { spendingTools, type OtherStatus } from './tools';

export function createSpending(
  parts: Parts,
  connection: StoreConnection,
  { otherStatus, resumeToolCall }: { otherStatus: OtherStatus } & Pick<Spending, 'resumeToolCall'>,
): Spending & { tools: Tool[] } {
  const store = new OperationStore(connection);
  const spending = { ...parts, store, worker: new Worker(parts, store), resumeToolCall };
  return { ...spending, tools: spendingTools(spending, otherStatus) };
}
