import type { MemberDetails } from '@hubu/contracts/hub';
import type { Cli } from '../frame/cli';

export function warnOfPendingAccess({ out }: Cli, { name, hubu_access }: MemberDetails): void {
  if (hubu_access === 'ready') return;
  out.warn(`Hubu has yet to issue ${name} their credential. The hub keeps asking it to.`);
}

export function warnOfPendingRevocations(
  { out }: Cli,
  { revocations_pending }: { revocations_pending: number },
): void {
  if (revocations_pending === 0) return;
  out.warn(
    'Hubu has yet to revoke the credentials, and the hub keeps asking it to. Until then an ' +
      "agent's API key still works there.",
  );
}
