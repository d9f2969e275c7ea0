import { Refusal } from '@hubu/contracts';
import { BUILT_IN_SCOPES, type CatalogScope, type ExecutionScope } from '@hubu/contracts/hubu';
import { readSnapshot, type HandlersFor, type Hubu } from '../hubu';
import { readPage } from '../paging';
import { registerScope } from './register-scope';
import { readCatalog, type CatalogEntry } from './store';

export function scopeHandlers(hubu: Hubu): HandlersFor<'registerScope' | 'listScopes'> {
  return {
    async registerScope(input, caller) {
      const result = await hubu.writer.run(caller, registerScope(input));
      return result instanceof Refusal ? result : { ...result, scope: scopeView(result.scope) };
    },

    async listScopes(input, { ownerId }) {
      const page = await readPage<CatalogEntry>(hubu.cursors, input, {
        owner: ownerId,
        kind: 'scopes',
        positionOf: (entry) => entry.position,
        fetch: (before, take) =>
          readSnapshot(hubu, (snapshot) => readCatalog(snapshot, ownerId, before, take)),
      });
      if (page instanceof Refusal) return page;
      const scopes = page.rows.map(({ scope }) => scopeView(scope));
      return { scopes, next_cursor: page.next_cursor };
    },
  };
}

function scopeView(scope: ExecutionScope): CatalogScope {
  return { ...scope, schema_version: 1, built_in: BUILT_IN_SCOPES.includes(scope) };
}
