export * from './refusal';
export * from './route';
export * from './validate';
