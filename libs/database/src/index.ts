export * from './batch-writer';
export * from './database';
export * from './faults';
export * from './group-commit';
export * from './open-database';
export * from './read-coalescer';
export * from './table';
export * from './copy-database';
export { slicesOf } from './copy-rows';
