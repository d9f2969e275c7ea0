export * from './http/endpoint';
export * from './http/stored-notes';
export { InlineBytes } from './inline-bytes';
export * from './input-schema';
export * from './structured-reply';
export * from './tool-server';
