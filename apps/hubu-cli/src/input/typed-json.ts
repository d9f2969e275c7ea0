import { JsonError, parseUntrustedJson } from '@hubu/json';
import { usageError } from '../frame/cli-error';

export function typedJson(text: string, origin: string): unknown {
  try {
    return parseUntrustedJson(text);
  } catch (error) {
    throw error instanceof JsonError ? usageError(`${origin}: ${error.message}.`) : error;
  }
}
