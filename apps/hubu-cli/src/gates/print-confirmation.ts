import type { Confirmation, Fact } from '@hubu/contracts/hub';
import { stringifyJson } from '@hubu/json';
import type { Cli } from '../frame/cli';
import { callsFields, type TypedTerms } from '../spend/approval-terms';
import { toned } from '../terminal/cell';
import { status } from '../terminal/status';
import { time } from '../terminal/time';

/** Amounts ignore `--round`: nobody should agree to a rounded one. */
export function exactAmount({ amount }: Confirmation): string | null {
  return amount && `${amount.display} ${amount.currency}`;
}

export function printConfirmation({ out }: Cli, item: Confirmation, typed?: TypedTerms): void {
  const { budget, call, model_calls: calls } = item;
  out.line(toned('strong', item.title));
  out.line(item.effect);
  out.line();
  out.fields({
    Status: status(item.status),
    'Decided by': call?.decided_by,
    'Asked by': item.asked_by,
    ...(calls ? callsFields(calls, typed) : { Amount: exactAmount(item) }),
    ...labelled(item.facts),
    'Why you are asked': item.why.join('; '),
    'Budget left':
      budget &&
      `${budget.remaining_amount.display} of ${budget.amount_limit.display} ${budget.currency}`,
    Expires: item.status === 'pending' ? time(item.expires_at) : null,
    ...labelled(item.agent_text, " (agent's words)"),
  });
  if (call) {
    out.line();
    out.line(toned('dim', `${call.tool}, with these arguments as the model wrote them:`));
    for (const [name, value] of Object.entries(call.arguments)) {
      // A margin keeps an argument's lines from passing for this command's own.
      const text = typeof value === 'string' ? value : stringifyJson(value, 2);
      const lines = text.replace(/\n$/, '').split('\n');
      if (lines.length === 1) out.line(`  ${name}:`, text);
      else out.text([`  ${name}:`, ...lines.map((line) => `  | ${line}`)].join('\n'));
    }
  }
  if (item.incomplete) out.warn('A service did not answer, so some of this may be missing.');
}

export function printResult({ out }: Cli, { call }: Confirmation): void {
  if (call?.result) out.text(stringifyJson(call.result, 2));
}

function labelled(facts: Fact[], suffix = ''): Record<string, string> {
  return Object.fromEntries(facts.map(({ label, text }) => [label + suffix, text]));
}
