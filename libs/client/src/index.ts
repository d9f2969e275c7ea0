export * from './client';
export * from './executor';
export * from './hubu';
export * from './outcome';
export * from './traced';
export type { CallOptions, ClientOptions } from './transport';
