export * from './http/endpoint';
export type { SessionNote, SessionNotes } from './http/session-notes';
export * from './input-schema';
export * from './structured-reply';
export * from './tool-server';
