import { renderHubuRefusal } from '@hubu/contracts/hubu';
import { createLogger, listen, repeat, runService } from '@hubu/service';
import { createApp } from './app';
import { systemSources } from './books/ids';
import { loadConfig } from './config';
import { deliverDue, DELIVERY_PAUSE_MS } from './notifications/deliver';
import { openHubu } from './open-hubu';
import { createFolding, FOLD_PAUSE_MS } from './rollups/fold';
import { sweep, SWEEP_PAUSE_MS } from './spend/sweep';

const NAME = 'hubu-api';

runService(NAME, async () => {
  const config = loadConfig(process.env, process.argv[2]);
  const logger = createLogger(NAME, config.logLevel);
  const hubu = await openHubu(config, systemSources);

  const stopSweeping = repeat({ name: 'sweep', pauseMs: SWEEP_PAUSE_MS, logger }, (signal) =>
    sweep(hubu, signal),
  );
  const stopFolding = repeat(
    { name: 'fold', pauseMs: FOLD_PAUSE_MS, logger },
    createFolding(hubu.database),
  );
  const stopDelivering = repeat({ name: 'deliver', pauseMs: DELIVERY_PAUSE_MS, logger }, (signal) =>
    deliverDue(hubu, logger, signal),
  );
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
      await Promise.all([
        server.close(),
        stopSweeping(),
        stopFolding(),
        stopDelivering(),
        hubu.sender.close(),
      ]);
      await hubu.writer.drain();
      await hubu.database.close();
    },
  };
});
