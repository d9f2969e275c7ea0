export * from './availability';
export * from './fixture';
export * from './owners';
