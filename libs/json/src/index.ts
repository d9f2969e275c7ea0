export * from './canonical';
export * from './harmless';
export * from './parse';
export * from './stringify';
