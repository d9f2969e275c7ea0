export { isAtRest, receiptOf } from './attempt';
export type { Attempt, Failure, Outcome, Progress, Records, Send } from './attempt';
export * from './desk';
export * from './executor';
export type { Decision } from './reconcile';
export { exceedsHold } from './send';
