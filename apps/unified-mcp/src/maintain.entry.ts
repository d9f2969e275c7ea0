import { runMaintenance } from '@hubu/service';
import { settings } from './config';
import { schema, tables } from './generated';
import { markRestored } from './recovery/mark-restored';

runMaintenance({
  settings,
  kind: { schema, tables: Object.values(tables) },
  databases: ({ UNIFIED_MCP_DATABASE_URL: main, UNIFIED_MCP_OPERATION_DATABASE_URL: apart }) => ({
    main,
    operations: apart === main ? undefined : apart,
  }),
  markRestored,
});
