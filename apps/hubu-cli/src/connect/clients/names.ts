export const CLIENT_NAMES = [
  'claude-code',
  'codex',
  'cursor',
  'gemini-cli',
  'opencode',
  'vscode',
] as const;

export type ClientName = (typeof CLIENT_NAMES)[number];
