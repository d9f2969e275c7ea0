import { serveHttp } from '@hubu/service';
import { getLoadablePath } from 'sqlite-vec';
import { createApp, renderRefusal } from './app';
import { settings } from './config';
import { schema } from './generated';

serveHttp({
  name: 'engram-api',
  prefix: 'ENGRAM',
  settings,
  schema,
  databaseOptions: { sqliteExtensions: () => [getLoadablePath()] },
  renderRefusal,
  createApp,
});
