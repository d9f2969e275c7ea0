import { stringifyJson } from '@hubu/json';
import type { ContentBlock, ToolReply } from './tool-server';

export interface StructuredReply extends ToolReply {
  content: readonly [{ type: 'text'; text: string }, ...ContentBlock[]];
}

/**
 * Gives a value both ways, since some clients show a model only the text. Clients need an object
 * as `structuredContent`, so an array is wrapped there as `items`.
 */
export function structuredReply(
  value: object,
  { blocks = [], isError = false }: { blocks?: readonly ContentBlock[]; isError?: boolean } = {},
): StructuredReply {
  return {
    content: [{ type: 'text', text: stringifyJson(value) }, ...blocks],
    structuredContent: Array.isArray(value) ? { items: value } : value,
    isError,
  };
}
