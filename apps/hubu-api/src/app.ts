import { hubuRoutes, type HubuRouteName } from '@hubu/contracts/hubu';
import { mountRoutes, sendJson } from '@hubu/service';
import { Router } from 'express';
import { createAccess } from './access/authenticate';
import { budgetHandlers } from './budgets/routes';
import { claimHandlers } from './claims/routes';
import type { Config } from './config';
import { credentialHandlers } from './credentials/routes';
import { discoveryHandlers } from './discovery/routes';
import type { HandlersFor, Hubu } from './hubu';
import { spendHandlers } from './spend/routes';

export function createApp(hubu: Hubu, config: Config): Router {
  const access = createAccess(hubu.database.reader, config.secrets);
  const handlers = {
    ...spendHandlers(hubu),
    ...claimHandlers(hubu),
    ...budgetHandlers(hubu, async () => []),
    ...credentialHandlers(hubu, access),
    ...discoveryHandlers(hubu, config.sourceCommit),
  } as HandlersFor<HubuRouteName>;

  const router = Router();
  mountRoutes(router, { routes: hubuRoutes, handlers, authenticate: access.authenticate });
  router.get('/readyz', async (_, response) => {
    await hubu.database.reader.query('SELECT 1');
    sendJson(response, 200, { status: 'ready' });
  });
  return router;
}
