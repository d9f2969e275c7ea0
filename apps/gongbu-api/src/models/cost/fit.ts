import type { Demand } from './demand';
import { AMPLE, lowerOf, type Limits } from './limits';
import { worstUnits } from './worst-cost';

/** Answers are often cut below this, so a call would rather wait for others to end. */
const CRAMPED_OUTPUT_TOKENS = 4096;

/** The order in which a call gives things up, each only as far as it must. */
const SAVINGS: [limit: keyof Limits, downTo: number][] = [
  ['searches', AMPLE.searches],
  ['outputTokens', 8192],
  ['searches', 1],
  ['outputTokens', 0],
];

/** The lowest limits that still leave a useful answer. */
export function leastLimits({ asked, leastOutputTokens, highestCap }: Demand): Limits {
  return lowerOf(asked, { outputTokens: Math.min(leastOutputTokens, highestCap), searches: 1 });
}

/**
 * For a policy that limits one call. A request with no cap did not ask for all that its model can
 * write, so it is not judged by that.
 */
export function ampleLimits(demand: Demand, limits: Limits): Limits {
  if (demand.statedCap || demand.leastOutputTokens === Infinity) return limits;
  const outputTokens = Math.min(AMPLE.outputTokens, demand.highestCap);
  return lowerOf(limits, { ...AMPLE, outputTokens });
}

export function isCramped({ asked, highestCap }: Demand, { outputTokens }: Limits): boolean {
  return outputTokens < Math.min(asked.outputTokens, highestCap, CRAMPED_OUTPUT_TOKENS);
}

/**
 * The limits to call with when `availableUnits` can be held: those asked for if that covers them,
 * and nothing if no useful answer fits. Between the two, a call takes half of what it can do
 * without, which leaves the other half for calls that run beside it.
 */
export function fitLimits(
  demand: Demand,
  inputTokens: number,
  availableUnits: bigint,
): Limits | undefined {
  const unitsAt = (limits: Limits): bigint => worstUnits(demand, inputTokens, limits);
  const least = leastLimits(demand);
  if (unitsAt(demand.asked) <= availableUnits) return demand.asked;
  if (unitsAt(least) > availableUnits) return undefined;
  let limits = lowerOf(demand.asked, { outputTokens: demand.highestCap });
  if (unitsAt(limits) <= availableUnits) return limits;

  const share = (unitsAt(least) + availableUnits) / 2n;
  for (const [name, downTo] of SAVINGS) {
    const from = limits;
    const fits = (value: number): boolean => unitsAt({ ...from, [name]: value }) <= share;
    const lowest = Math.min(from[name], Math.max(downTo, least[name]));
    limits = { ...from, [name]: highest(lowest, from[name], fits) };
  }
  return limits;
}

/** The highest whole number in the range that fits, or else the lowest. */
function highest(lowest: number, most: number, fits: (value: number) => boolean): number {
  let [low, high] = [lowest, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
