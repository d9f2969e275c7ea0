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
