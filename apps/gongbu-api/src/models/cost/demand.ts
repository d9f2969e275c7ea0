import { isGiven } from '@hubu/contracts';
import type { ModelPrice } from '../../prices/price-book';
import { isProvisional, STANDARD_TIER } from '../../prices/usage';
import { refuse, type ModelRefusal } from '../refusals';

export const MAX_SEARCHES = 5;

/** No request can limit what a search brings back, so this much is allowed for each. */
export const SEARCH_RESULT_TOKENS = 16_000;

/** The instructions that a provider adds to a call with tools, and a built-in tool's definition. */
export const TOOL_PROMPT_TOKENS = 1000;
export const BUILT_IN_TOOL_TOKENS = 8000;

/** What is allowed for an image, unless its API has a figure of its own. */
export const IMAGE_TOKENS = 8000;

const MAX_COUNT = 100_000_000;

/** The most that a request can use. Each API's rules fill it in as they read the request. */
export class Demand {
  /** The first reason that the request cannot be sent. */
  refusal: ModelRefusal | undefined;

  /** Input that the body's bytes do not show: images, the provider's prompts, stored context. */
  hiddenTokens = 0;
  /** Bytes of the body that are images, and so are bounded by `hiddenTokens` instead. */
  imageBytes = 0;
  /** It has input whose size only the provider knows, such as a PDF. */
  isOpaque = false;
  hasMedia = false;
  hasLongCache = false;

  /** How many times the provider may run the model on the input. */
  passes = 1;
  /** Input that the provider's own tools add, over all passes. */
  resultTokens = 0;
  searches = 0;
  /** For each pass, over all choices. */
  outputTokens = 0;
  tier = STANDARD_TIER;

  /** Ids of things that the provider stores, which must be the account's own. */
  readonly references = new Set<string>();
  /** The provider will store what it answers, for later calls to name. */
  isStored = false;
  /** Usage was asked for on the client's behalf, and is not shown to it. */
  hidesUsage = false;

  constructor(
    readonly provider: string,
    readonly price: ModelPrice,
  ) {}

  unmeterable(field: string, what = 'has a cost that cannot be bounded'): void {
    this.refusal ??= refuse('not_meterable', `${field}: ${what}; leave it out`);
  }

  /** Refuses each of `fields` that is set. */
  forbid(body: Record<string, unknown>, fields: readonly string[]): void {
    for (const field of fields) {
      const value = body[field];
      if (Array.isArray(value) ? value.length > 0 : value) this.unmeterable(field);
    }
  }

  unknownTool(type: unknown): void {
    this.unmeterable('tools', `a tool of type ${quoted(type)} has a cost that cannot be bounded`);
  }

  /** A count that the cost depends on. Text is refused, since a provider might read it as one. */
  count(field: string, value: unknown): number | undefined {
    if (!isGiven(value)) return undefined;
    if (typeof value === 'number' && Number.isInteger(value) && value >= 1) {
      return Math.min(value, MAX_COUNT);
    }
    this.refusal ??= refuse('invalid_request', `${field}: must be a whole number above zero`);
    return undefined;
  }

  /** The output cap to write in: the one asked for, within the model's limit, or else its default. */
  cap(field: string, value: unknown): number {
    const { defaultOutputTokens, maxOutputTokens, contextTokens } = this.price;
    const asked = this.count(field, value);
    if (!asked) return defaultOutputTokens ?? Math.min(maxOutputTokens ?? 32_000, 32_000);
    return Math.min(asked, maxOutputTokens ?? contextTokens ?? asked);
  }

  serveAs(field: string, tier: string): void {
    if (
      !isProvisional(this.price, tier) &&
      (this.tier === STANDARD_TIER || tier === STANDARD_TIER)
    ) {
      if (tier !== STANDARD_TIER) this.tier = tier;
    } else {
      this.unpriced(field, quoted(tier), '--service-tier');
    }
  }

  search(uses: number): void {
    if (this.price.fees.webSearch === undefined) {
      this.unpriced('tools', 'web search', '--web-search');
    }
    this.searches += uses;
  }

  /** A provider scales an image down, so its tokens have a limit whatever its size. */
  image(mostTokens: number, data: unknown): void {
    this.hasMedia = true;
    this.hiddenTokens += mostTokens;
    if (typeof data === 'string') this.imageBytes += data.length;
  }

  document(): void {
    this.hasMedia = true;
    this.isOpaque = true;
  }

  refer(id: unknown): void {
    if (isGiven(id)) this.references.add(typeof id === 'string' ? id : JSON.stringify(id));
  }

  private unpriced(field: string, what: string, option: string): void {
    const { provider, price } = this;
    const fix = `the operator can add one with "hubu price set ${provider} ${price.model} ${option}"`;
    this.unmeterable(field, `${what} has no price for ${price.model} (${fix})`);
  }
}

/** The caller's own value, cut short, for a message. */
export function quoted(value: unknown): string {
  return typeof value === 'string' ? JSON.stringify(value.slice(0, 128)) : 'that is not text';
}
