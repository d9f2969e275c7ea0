export { isAtRest, receiptOf } from './attempt';
export type { Attempt, Failure, Outcome, Progress, Records, Send } from './attempt';
export type { Courier } from './courier';
export * from './desk';
export * from './executor';
export type { Decision } from './reconcile';
export { exceedsHold } from './send';
export type { Admission } from './steps';
export { doubtUnfinished } from './restored';
