import { BUILT_IN_SCOPES, type ExecutionScope } from '@hubu/contracts/hubu';
import { LRUCache } from 'lru-cache';
import type { Books } from '../books/books';
import { lookup } from '../books/lookup';
import { tables } from '../generated';

const scopesOfOwner = lookup(tables.registeredScope, 'ownerId');

/** By owner and count: scopes are only ever added, so the count says which there are. */
const catalogs = new LRUCache<string, readonly ExecutionScope[]>({ max: 1000 });

/** The built-in scopes, then the owner's own. */
export async function loadCatalog(books: Books): Promise<readonly ExecutionScope[]> {
  const { id, scopeCount } = books.owner;
  const key = `${id}/${scopeCount}`;
  const known = scopeCount === 0 ? BUILT_IN_SCOPES : catalogs.get(key);
  if (known) return known;

  const ids = (await books.findAll(scopesOfOwner, id)).map(({ documentId }) => documentId);
  await books.documents.load(ids);
  const catalog = [...BUILT_IN_SCOPES, ...ids.map((id) => books.documents.get<ExecutionScope>(id))];
  catalogs.set(key, catalog);
  return catalog;
}
