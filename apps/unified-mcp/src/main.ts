import { setFlagsFromString } from 'node:v8';
import { serveHttp } from '@hubu/service';
import { createApp } from './app';
import { settings } from './config';
import { schema } from './generated';
import { renderRefusal } from './http';

// Optimizing the WebAssembly in Prisma and undici takes some 30 MB, and little time is spent in it.
setFlagsFromString('--liftoff-only');

serveHttp({
  name: 'unified-mcp',
  prefix: 'UNIFIED_MCP',
  settings,
  schema,
  renderRefusal,
  createApp,
});
