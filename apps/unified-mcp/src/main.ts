import { openDatabase } from '@hubu/database';
import { createLogger, listen, readConfig, runService } from '@hubu/service';
import { createApp } from './app';
import { settings } from './config';
import { schema } from './generated';
import { renderRefusal } from './http';

runService('unified-mcp', async () => {
  const bind = process.argv[2] ?? process.env['UNIFIED_MCP_BIND_ADDR'];
  const config = readConfig(settings, { ...process.env, UNIFIED_MCP_BIND_ADDR: bind });
  const logger = createLogger('unified-mcp', config.UNIFIED_MCP_LOG_LEVEL);
  const database = await openDatabase(config.UNIFIED_MCP_DATABASE_URL, schema);

  const configuredUrl = config.UNIFIED_MCP_PUBLIC_URL;
  let listeningAt = '';
  const publicUrl = (): string => configuredUrl ?? listeningAt;
  const app = await createApp({ config, logger, database, publicUrl });
  const server = await listen({
    bind: config.UNIFIED_MCP_BIND_ADDR,
    router: app.router,
    renderRefusal,
    logger,
    publicUrl: configuredUrl ? new URL(configuredUrl) : undefined,
  });
  listeningAt = server.reachableUrl;

  return {
    url: server.url,
    async stop() {
      await Promise.all([app.drain(), server.close()]);
      await app.close();
      await database.close();
    },
  };
});
