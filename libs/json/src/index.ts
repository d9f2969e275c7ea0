export * from './canonical';
export * from './decode-text';
export * from './harmless';
export * from './parse';
export * from './stringify';
