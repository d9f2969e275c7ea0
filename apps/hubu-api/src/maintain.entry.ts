import { runMaintenance } from '@hubu/service';
import { settings } from './config';
import { schema, tables } from './generated';
import { markRestored } from './recovery/mark-restored';

runMaintenance({
  settings,
  kind: { schema, tables: Object.values(tables) },
  databases: (config) => ({ main: config.HUBU_DATABASE_URL ?? config.HUBU_DB_PATH }),
  markRestored,
});
