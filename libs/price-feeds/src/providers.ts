/** The providers that are read from a feed, by the book's id, with the feeds' other names. */
const OTHER_NAMES: Record<string, string[]> = {
  anthropic: [],
  azure: [],
  baseten: [],
  cerebras: [],
  deepseek: [],
  fireworks: ['fireworks_ai', 'fireworks-ai'],
  google: ['gemini'],
  groq: [],
  minimax: [],
  mistral: [],
  moonshotai: ['moonshot'],
  openai: [],
  openrouter: [],
  together: ['together_ai', 'togetherai'],
  'x-ai': ['xai'],
  zai: [],
};

const SOURCE_IDS = new Map(
  Object.entries(OTHER_NAMES).flatMap(([id, names]) => [id, ...names].map((name) => [name, id])),
);

export function sourceIdOfFeed(provider: string): string | undefined {
  return SOURCE_IDS.get(provider);
}
