import { decisionOf, isInDoubt, roundUp, type Attempt } from './attempt';
import type { Model } from './model';
import {
  ALLOWED_UNITS,
  APPROVAL_MS,
  ASKED_UNITS,
  HOLD_MS,
  type Call,
  type StartStep,
} from './steps';

type StepOf<Kind> = StartStep & { kind: Kind };

/** The steps that may make a new attempt. */
export function start(model: Model, step: StartStep): string {
  if (step.kind === 'book-lost') return bookLost(model, step);
  return 'model' in step ? call(model, step) : ask(model, step);
}

/** `allow`, `needs_approval`, or the cause of a denial. */
function assess({ limits }: Model, { agent, units }: Pick<Call, 'agent' | 'units'>): string {
  if (units > ASKED_UNITS) return 'policy';
  if (units > ALLOWED_UNITS && !limits.isFrozen(agent)) return 'needs_approval';
  return limits.obstacle(agent, units) ?? 'allow';
}

function decide(model: Model, attempt: Attempt): Attempt {
  const verdict = assess(model, attempt);
  if (verdict === 'allow') model.hold(attempt, HOLD_MS);
  if (verdict === 'needs_approval') {
    Object.assign(attempt, { state: 'pending', wasAsked: true, endsMs: model.nowMs + APPROVAL_MS });
  }
  return attempt;
}

function ask(model: Model, step: StepOf<'authorize' | 'pay'>): string {
  const { agent, key, units } = step;
  const earlier = model.attempts.filter((each) => each.agent === agent && each.key === key);
  const same = earlier.find((each) => each.units === units);
  if (!same && earlier.some((each) => decisionOf(each, model.nowMs) !== 'deny')) {
    return 'operation_conflict';
  }
  const attempt = same ?? decide(model, model.add(step, { key }));
  if (step.kind === 'pay' && model.isIn(attempt, 'held')) {
    if (model.limits.isFrozen(agent)) return 'spending_frozen';
    attempt.isMock = true;
    model.end(attempt, units * 1000n);
  }
  return `${decisionOf(attempt, model.nowMs)} ${model.attempts.indexOf(attempt)}`;
}

/** A call names no approval, so it takes the smallest that covers it for its agent and model. */
function call(model: Model, step: StepOf<'admit' | 'check'>): string {
  const own = model.attempts.filter(
    (each) => each.agent === step.agent && each.model === step.model,
  );
  const earlier =
    step.kind === 'admit' && model.attempts.find(({ claimId }) => claimId === step.claimId);
  if (earlier) {
    const isLive = earlier.state === 'claimed' && !isInDoubt(earlier, model.nowMs);
    const isSame = own.includes(earlier) && earlier.units >= step.units;
    return isLive && isSame ? `admitted ${earlier.units}` : 'operation_conflict';
  }

  const verdict = assess(model, step);
  const approvals = own
    .filter((each) => model.isIn(each, 'held'))
    .sort((left, right) => Number(left.units - right.units));
  const approved = ['allow', 'policy', 'frozen'].includes(verdict)
    ? undefined
    : approvals.find(({ units }) => units >= step.units);
  if (verdict !== 'allow' && !approved) {
    if (step.kind === 'admit' && !step.tentative) recordDecline(model, step, own);
    return verdict;
  }
  if (step.kind === 'check') return 'fits';

  const outgrown = approved ? approvals.filter(({ units }) => units < step.units) : [];
  for (const each of outgrown) model.end(each, null);
  const attempt = approved ?? decide(model, model.add(step, { model: step.model }));
  attempt.claimId = step.claimId;
  model.claim(attempt, 'executor');
  return `admitted ${attempt.units}`;
}

/** A person is left one request for each agent and model: the largest. */
function recordDecline(model: Model, step: Call, own: readonly Attempt[]): void {
  if (assess(model, step) === 'needs_approval') {
    const pending = own.filter((each) => model.isIn(each, 'pending'));
    if (pending.some(({ units }) => units >= step.units)) return;
    for (const each of pending) each.endsMs = model.nowMs;
  }
  decide(model, model.add(step, { model: step.model }));
}

/** No limit or freeze holds back money that is already gone. */
function bookLost(model: Model, { agent, key, nanos, spentMs }: StepOf<'book-lost'>): string {
  if (spentMs > model.nowMs) return 'invalid_request';
  const units = roundUp(nanos);
  const earlier = model.attempts.find((each) => each.agent === agent && each.key === key);
  if (earlier) return earlier.receipt === nanos ? 'ok' : 'correction_conflict';
  const periods = model.limits.periodsOver(agent, spentMs);
  if (periods.length === 0) return 'invalid_request';
  if (nanos === 0n) return 'invalid_amount';
  model.end(model.add({ agent, units }, { key, periods, isBooked: true }), nanos);
  return 'ok';
}
