import { ENGRAM_MCP_PATH } from '@hubu/contracts/engram';
import { serveHttp } from '@hubu/service';
import { createApp, renderRefusal } from './app';
import { settings } from './config';
import { schema } from './generated';
import { databaseOptions } from './indexing/open-index';

serveHttp({
  name: 'engram-api',
  prefix: 'ENGRAM',
  settings,
  schema,
  databaseOptions,
  bringsWork: ({ method, url = '' }) => method === 'POST' && url.startsWith(ENGRAM_MCP_PATH),
  renderRefusal,
  createApp,
});
