import type { RouteTable } from '../route';
import type { GongbuAccess } from './access';
import { executionRoutes } from './executions';
import { providerRoutes } from './providers';
import { setupRoutes, statusRoutes } from './setup';
import { targetRoutes } from './targets';

export * from './access';
export * from './artifacts';
export * from './executions';
export * from './providers';
export * from './quote';
export * from './setup';
export * from './targets';

export const GONGBU_API_SCHEMA_VERSION = 2;
export const GONGBU_MCP_SCHEMA_VERSION = 2;

export { GONGBU_EXECUTOR_ID } from '../hubu/built-in-scopes';

/** The routes that answer in JSON. The others are `artifactByteRoutes`. */
export const gongbuRoutes = {
  ...statusRoutes,
  ...setupRoutes,
  ...targetRoutes,
  ...providerRoutes,
  ...executionRoutes,
} as const satisfies RouteTable<GongbuAccess>;
