export * from './http/endpoint';
export type { SessionNote, SessionNotes } from './http/session-notes';
export { InlineBytes } from './inline-bytes';
export * from './input-schema';
export * from './structured-reply';
export * from './tool-server';
