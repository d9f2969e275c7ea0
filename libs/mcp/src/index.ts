export * from './http/endpoint';
export * from './input-schema';
export * from './structured-reply';
export * from './tool-server';
