export * from './correction';
export * from './cost';
export * from './currency';
export * from './units';
