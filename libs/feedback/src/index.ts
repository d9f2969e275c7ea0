export * from './guidance';
export * from './input';
export * from './prepare';
