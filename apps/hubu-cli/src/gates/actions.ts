import type { Confirmation, ToolFailure } from '@hubu/contracts/hub';
import { allPages } from '@hubu/workflows';
import type { Cli } from '../frame/cli';
import { CliError, usageError } from '../frame/cli-error';
import { chooseOrStop } from '../input/prompt';
import { hubOf } from '../services/clients';
import { requireSecret } from '../services/settings';
import { typedTerms, type TermsOptions } from '../spend/approval-terms';
import { toned } from '../terminal/cell';
import { time } from '../terminal/time';
import { itemId } from './item-id';
import { exactAmount, printConfirmation, printResult } from './print-confirmation';

const OUTCOMES: Partial<Record<Confirmation['status'], string>> = {
  approved: 'Approved. The money is reserved, and the agent can carry on.',
  denied: 'Denied. Nothing was reserved.',
  declined: 'Declined. The call was not run.',
  succeeded: 'Confirmed, and run once.',
};

const CALLS_APPROVED =
  'Approved. The agent can call the model; "hubu spend approval list" shows what is left.';

export async function listApprovals(cli: Cli): Promise<void> {
  const { listConfirmations } = hubOf(cli);
  const lists = await Promise.all(
    (['spend', 'call'] as const).map((kind) =>
      allPages(listConfirmations, 'confirmations', { kind }),
    ),
  );
  const confirmations = lists.flatMap((list) => list.confirmations);
  cli.out.result({ confirmations }, () => {
    cli.out.table(
      confirmations,
      {
        ID: (item) => item.id,
        WHAT: (item) => item.title,
        'ASKED BY': (item) => item.asked_by,
        AMOUNT: exactAmount,
        EXPIRES: (item) => time(item.expires_at),
      },
      'Nothing is waiting for you.',
    );
    if (confirmations.length > 0) cli.out.note('Review and decide one with: hubu confirm ID');
  });
}

export async function confirm(
  cli: Cli,
  options: { decline?: boolean; yes?: boolean; show?: boolean } & TermsOptions,
  typed: string,
): Promise<void> {
  const terms = typedTerms(options);
  const hub = hubOf(cli);
  const item = await hub.getConfirmation({ id: itemId(typed) });
  if (options.show) {
    return cli.out.result(item, () => {
      printConfirmation(cli, item);
      printResult(cli, item);
    });
  }
  if (!item.model_calls && (options.amount ?? options.for) !== undefined) {
    throw usageError('--amount and --for apply only to model calls.', 'Leave them out.');
  }
  // Whoever is asked has been shown the item, with or without --json.
  if (!cli.globals.json) printConfirmation(cli, item, terms);
  else if (!options.yes) cli.out.json(item);
  if (item.status !== 'pending') {
    const message = `This is no longer waiting: its status is ${item.status}. Nothing was changed.`;
    throw new CliError(message, undefined, { code: 'confirmation_closed' });
  }

  const given = options.decline ? 'decline' : 'confirm';
  const offered = options.decline ? (['decline'] as const) : (['confirm', 'decline'] as const);
  const decision = options.yes ? given : await chooseOrStop(`${item.title}?`, offered);
  const asOperator = decision === 'confirm' && item.call?.needs_operator;
  const installation_token = asOperator ? requireSecret(cli, 'hubu_auth_token') : undefined;
  const input = { id: item.id, decision, installation_token, ...(decision === 'confirm' && terms) };
  reportOutcome(cli, await hub.decideConfirmation(input));
}

function reportOutcome(cli: Cli, item: Confirmation): void {
  if (item.status === 'failed') {
    const { error, error_code: code, details } = item.call?.result as ToolFailure;
    throw new CliError(`The call was refused, and changed nothing: ${error}`, undefined, {
      code,
      details,
    });
  }
  const outcome = item.model_calls?.ends_at ? CALLS_APPROVED : OUTCOMES[item.status];
  if (!outcome) {
    throw new CliError(
      'The answer was lost, so this may or may not have taken effect. It will not be run again.',
      'Look at what it would have changed.',
      { exit: 'unavailable', code: 'confirmed_call_outcome_unknown' },
    );
  }
  cli.out.result(item, () => {
    cli.out.line();
    cli.out.line(toned('strong', outcome));
  });
}
