import { hash } from 'node:crypto';
import {
  SCOPE_PARTS,
  type ExecutionScope,
  type HubuRefusal,
  type ScopePart,
  type ScopeSelector,
} from '@hubu/contracts/hubu';
import { refuse } from '../books/refusals';

const LEGACY_MERCHANT_PREFIX = 'merchant:legacy:';

export function answersTo(part: ScopePart, name: string): boolean {
  return part.id === name || part.display_name.toLowerCase() === name.toLowerCase();
}

/** The one row that the selector names, each part by its id or its display name in any case. */
export function resolveScope(
  catalog: readonly ExecutionScope[],
  selector: ScopeSelector,
): ExecutionScope | HubuRefusal {
  const [scope, another] = catalog.filter((row) =>
    SCOPE_PARTS.every((part) => answersTo(row[part], selector[part])),
  );
  if (!scope || another) {
    const problem = scope
      ? 'several scopes; name each part by its id'
      : 'no scope; list or add one';
    return refuse('unknown_scope', `execution_scope: matches ${problem} at /scopes`);
  }
  const { schema_version, model, image_size } = selector;
  return schema_version === 2 ? { ...scope, schema_version, model, image_size } : scope;
}

/** The scope of a spend that names only a merchant. */
export function merchantScope(merchant: string): ExecutionScope {
  const unresolved = (part: string): ScopePart => ({
    id: `${part}:legacy:unresolved`,
    display_name: `Unresolved ${part}`,
  });
  return {
    schema_version: 1,
    provider: unresolved('provider'),
    executor: unresolved('executor'),
    capability: unresolved('capability'),
    billing_merchant: {
      id: `${LEGACY_MERCHANT_PREFIX}${hash('sha256', merchant).slice(0, 16)}`,
      display_name: merchant,
    },
  };
}

/** Whether an id is of the kind that `merchantScope` makes. */
export function isLegacyId(id: string): boolean {
  return /^\w+:legacy:/.test(id);
}

/** Display names are for people; only the ids and the details say what is bought. */
export function isSameScope(left: ExecutionScope | null, right: ExecutionScope | null): boolean {
  if (!left || !right) return left === right;
  return (
    left.schema_version === right.schema_version &&
    left.model === right.model &&
    left.image_size === right.image_size &&
    SCOPE_PARTS.every((part) => left[part].id === right[part].id)
  );
}
