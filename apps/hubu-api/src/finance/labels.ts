import type { ExecutionScope, ReportSpendInput } from '@hubu/contracts/hubu';
import { Documents } from '../books/documents';
import type { Hubu } from '../hubu';
import type { SpendTally } from './checkpoints';
import { sellerOf } from './classify';
import { readNames } from './store';
import { NO_LABEL, type Label } from './totals';

/** What a report calls the agents, pools or scopes that a tally holds. */
export async function readLabels(
  { database: { reader }, documentCache }: Hubu,
  ownerId: string,
  by: ReportSpendInput['by'],
  tally: SpendTally,
): Promise<(value: string | null) => Label> {
  if (by === 'agent' || by === 'pool') {
    const names = await readNames(reader, ownerId, by);
    return (key) => ({ key, name: names.get(key) ?? null });
  }
  const documents = new Documents(reader, documentCache);
  await documents.load(tally.entries().map(([[value]]) => value));
  return (id) => {
    const scope = id ? documents.get<ExecutionScope>(id) : null;
    const seller = sellerOf(scope);
    if (by === 'provider' && seller) return { key: seller.id, name: seller.display_name };
    return by === 'model' && scope?.model ? { key: scope.model, name: scope.model } : NO_LABEL;
  };
}
