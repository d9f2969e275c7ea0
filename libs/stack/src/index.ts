export * from './plan';
export * from './secrets';
export * from './services';
