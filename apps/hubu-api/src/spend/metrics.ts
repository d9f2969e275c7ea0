import type { Reader } from '@hubu/database';
import { gaugeFromDatabase, type Logger } from '@hubu/service';
import type { AuthorizationState } from '../generated';
import { countInStates } from './store';

const GAUGES: [name: string, help: string, states: AuthorizationState[]][] = [
  ['hubu_approvals_waiting', 'Requests that wait for a person.', ['needs_approval']],
  [
    'hubu_holds_open',
    'Holds that are neither settled nor released.',
    ['authorized', 'claimed', 'reconciliation_required'],
  ],
  [
    'hubu_reconciliation_backlog',
    'Claims whose cost a person must establish.',
    ['reconciliation_required'],
  ],
];

export function measureOpenAuthorizations(reader: Reader, logger: Logger): void {
  for (const [name, help, states] of GAUGES) {
    gaugeFromDatabase({ name, help, logger }, () => countInStates(reader, states));
  }
}
