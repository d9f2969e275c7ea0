import { isModelScopeId, SCOPE_PARTS, type Warning } from '@hubu/contracts/hubu';
import { testsOf, type Policy as PolicyText } from '@hubu/policy';
import { agentById } from '../agents/store';
import type { Books } from '../books/books';
import type { Policy } from '../generated';
import { loadCatalog } from '../scopes/catalog';
import { isLegacyId } from '../scopes/resolve-scope';
import { assignmentOf, type Holder } from './assignments';

const MAX_UNKNOWN_IDS_SHOWN = 20;

/** A mistyped id never matches. It is no error, because its scope may be registered later. */
export async function loadUnknownIdWarnings(books: Books, text: PolicyText): Promise<Warning[]> {
  const compared = text.rules.flatMap((rule) =>
    testsOf(rule.when).flatMap(({ test, operands }) =>
      operands.map((operand) => ({ rule, field: test.field, id: String(operand) })),
    ),
  );
  const [scopes, agents] = await Promise.all([
    loadCatalog(books),
    Promise.all(
      compared
        .filter(({ field }) => field === 'agent_id')
        .map(({ id }) => books.findOwn(agentById, id)),
    ),
  ]);
  const known = new Set([
    ...agents.map((agent) => agent?.id),
    ...scopes.flatMap((scope) => SCOPE_PARTS.map((part) => scope[part].id)),
  ]);
  const idFields: readonly string[] = ['agent_id', ...SCOPE_PARTS];

  return compared
    .filter(({ field, id }) => idFields.includes(field) && !known.has(id))
    .filter(({ id }) => !isLegacyId(id) && !isModelScopeId(id))
    .slice(0, MAX_UNKNOWN_IDS_SHOWN)
    .map(({ rule, field, id }) => ({
      code: 'unknown_id',
      message: `rule ${rule.id} names the ${field} ${id}, which this owner does not have; check its spelling`,
    }));
}

/** A file copied for one agent, with its id left as it was, would quietly change the others too. */
export function sharedChangeWarnings(policy: Policy, others: readonly Holder[]): Warning[] {
  const [first] = others;
  if (!first) return [];
  const who = assignmentOf(first).agent_id ?? "the owner's default";
  const more = others.length > 1 ? ` and ${others.length - 1} more` : '';
  return [
    {
      code: 'shared_policy_changed',
      message: `policy ${policy.declarativeKey} is also assigned to ${who}${more}, and this revision applies there too; to keep them apart, give the policy its own id`,
    },
  ];
}
