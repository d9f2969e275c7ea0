/** What Gongbu can write into a request to make it cost less. */
export interface Limits {
  /** For each choice, in each run of the model. */
  outputTokens: number;
  /** For each tool that takes such a limit, a web fetch included. */
  searches: number;
}

export const NO_LIMITS: Limits = { outputTokens: Infinity, searches: Infinity };

/** Enough for nearly every answer, and a cap that nearly every model accepts. */
export const AMPLE: Limits = { outputTokens: 32_000, searches: 5 };

export function lowerOf(left: Limits, right: Partial<Limits>): Limits {
  return {
    outputTokens: Math.min(left.outputTokens, right.outputTokens ?? Infinity),
    searches: Math.min(left.searches, right.searches ?? Infinity),
  };
}

/** The limits that are below those asked for, as the header lists them. Empty if none is. */
export function describeLowered(limits: Limits, asked: Limits): string {
  const lowered = [
    limits.outputTokens < asked.outputTokens && `output_tokens=${limits.outputTokens}`,
    limits.searches < asked.searches && `searches=${limits.searches}`,
  ];
  return lowered.filter(Boolean).join(', ');
}
