import { openDatabase } from '@hubu/database';
import { createLogger, listen, readConfig, runService } from '@hubu/service';
import { createRouter, renderRefusal } from './app';
import { assemble } from './assemble';
import { settings } from './config';
import { schema } from './generated';

runService('gongbu-api', async () => {
  const bind = process.argv[2] ?? process.env['GONGBU_BIND_ADDR'];
  const config = readConfig(settings, { ...process.env, GONGBU_BIND_ADDR: bind });
  const logger = createLogger('gongbu-api', config.GONGBU_LOG_LEVEL);
  const database = await openDatabase(config.GONGBU_DATABASE_URL, schema);

  const configuredUrl = config.GONGBU_PUBLIC_URL;
  let listeningAt = '';
  const gongbu = await assemble(config, database, logger, () => configuredUrl ?? listeningAt);
  const server = await listen({
    bind: config.GONGBU_BIND_ADDR,
    router: createRouter(gongbu),
    renderRefusal,
    logger,
    publicUrl: configuredUrl ? new URL(configuredUrl) : undefined,
  });
  listeningAt = server.reachableUrl;

  return {
    url: server.url,
    async stop() {
      await Promise.all([gongbu.executor.stop(), server.close()]);
      await gongbu.prices.stop();
      await database.close();
    },
  };
});
