export * from './client';
export * from './executor';
export * from './hubu';
export * from './outcome';
export type { CallOptions, ClientOptions } from './transport';
