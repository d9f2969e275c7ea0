import type { ModelApi } from './apis/api';
import type { Demand } from './cost/demand';
import type { Upstream } from './upstream/upstreams';
import type { Visit } from './visit';

/** A request that has a price and a bound, and is ready to be sent. */
export interface Call {
  visit: Visit;
  agentKey: string;
  api: ModelApi;
  upstream: Upstream;
  /** As the client named it. */
  model: string;
  demand: Demand;
  isStream: boolean;
  /** What follows the version in the provider's URL. */
  path: string;
  /** Printed from what was read, so that a provider cannot read it another way. Empty once sent. */
  body: Buffer;
  bodyBytes: number;
  /** The most that its input is, if the provider has counted it. */
  countedTokens?: number;
}
