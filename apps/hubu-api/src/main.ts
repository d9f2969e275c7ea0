import { renderHubuRefusal } from '@hubu/contracts/hubu';
import { createLogger, listen, runService } from '@hubu/service';
import { createApp } from './app';
import { systemSources } from './books/ids';
import { loadConfig } from './config';
import { startJobs } from './jobs';
import { openHubu } from './open-hubu';

const NAME = 'hubu-api';

runService(NAME, async () => {
  const config = loadConfig(process.env, process.argv[2]);
  const logger = createLogger(NAME, config.logLevel);
  const hubu = await openHubu(config, systemSources);

  const stopJobs = startJobs(hubu, logger);
  const server = await listen({
    bind: config.bind,
    router: createApp(hubu, config),
    renderRefusal: renderHubuRefusal,
    logger,
    allowHalfOpen: true,
  });

  return {
    url: server.url,
    async stop() {
      await Promise.all([server.close(), stopJobs()]);
      await hubu.writer.drain();
      await hubu.database.close();
    },
  };
});
