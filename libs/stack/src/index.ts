export * from './plan';
export * from './services';
