import type { WindowOptions } from './options';

/** A bare date is its midnight in UTC. Hubu judges any other text, and wants an offset. */
export function typedTime(text: string | undefined): string | undefined {
  return text?.trim().replace(/^\d{4}-\d\d-\d\d$/, '$&T00:00:00Z');
}

export function typedWindow(options: WindowOptions): {
  starting_at?: string;
  ending_before?: string;
} {
  return {
    starting_at: typedTime(options.startingAt),
    ending_before: typedTime(options.endingBefore),
  };
}
