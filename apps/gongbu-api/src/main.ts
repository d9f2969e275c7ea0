import { serveHttp } from '@hubu/service';
import { createRouter, renderRefusal } from './app';
import { assemble } from './assemble';
import { settings } from './config';
import { schema } from './generated';

serveHttp({
  name: 'gongbu-api',
  prefix: 'GONGBU',
  settings,
  schema,
  // A call that is with a provider may take three minutes, and cutting it off would make doubt.
  stopDeadlineMs: 195_000,
  renderRefusal,
  async createApp({ config, database, logger, publicUrl }) {
    const gongbu = await assemble(config, database, logger, publicUrl);
    return {
      router: createRouter(gongbu),
      drain: () => gongbu.executor.stop(),
      close: () => gongbu.prices.stop(),
    };
  },
});
