import { planStack, SERVICES, type ServiceName } from '@hubu/stack';
import {
  createTestDatabase,
  scratchFolder,
  startRoundRobin,
  startService,
  startStack,
  type RoundRobin,
  type ServiceProcess,
  type Stack,
} from '@hubu/testing';

export interface Replicas {
  /** The first replica of each service, and a CLI that talks to those alone. */
  first: Stack;
  second: Record<ServiceName, ServiceProcess>;
  /** What clients call, and what the services call one another through. */
  urls: Record<ServiceName, string>;
  stop(): Promise<void>;
}

const ADOPT_AFTER_MS = '3000';

/**
 * Two of every service on one PostgreSQL, each pair behind a round-robin proxy. The second
 * of each reaches the database through the pooler, if there is one.
 */
export async function startReplicas(
  postgresUrl: string,
  poolerUrl = postgresUrl,
): Promise<Replicas> {
  const proxies = await forEachService(startRoundRobin);
  const urls = await forEachService((name) => proxies[name].url);
  const settings = await sharedSettings(postgresUrl, urls);

  const first = await startStack({
    engram: true,
    env(own) {
      for (const { name } of SERVICES) proxies[name].targets.push(own[name]);
      return settings;
    },
  });
  const plan = planStack({ home: first.home, port: 0, without: [] });
  const second = await forEachService(async (name) => {
    const {
      app,
      prefix,
      settings: secrets,
    } = plan.find((each) => each.name === name) as (typeof plan)[0];
    const variable = `${prefix}_DATABASE_URL`;
    const { pathname } = new URL(settings[name][variable] ?? '');
    const database = { [variable]: new URL(pathname, poolerUrl).href };
    const replica = await startService(app, { ...secrets, ...settings[name], ...database });
    proxies[name].targets.push(replica.url);
    return replica;
  });

  return {
    first,
    second,
    urls,
    async stop() {
      await Promise.all([
        first.stop(),
        ...SERVICES.map(({ name }) => second[name].stop('SIGKILL')),
      ]);
      await Promise.all(Object.values<RoundRobin>(proxies).map((proxy) => proxy.close()));
    },
  };
}

async function sharedSettings(
  postgresUrl: string,
  urls: Record<ServiceName, string>,
): Promise<Record<ServiceName, NodeJS.ProcessEnv>> {
  const databases = await forEachService(() => createTestDatabase('postgresql', postgresUrl));
  return {
    hubu: { HUBU_DATABASE_URL: databases.hubu },
    engram: { ENGRAM_DATABASE_URL: databases.engram, ENGRAM_PUBLIC_URL: urls.engram },
    gongbu: {
      GONGBU_DATABASE_URL: databases.gongbu,
      GONGBU_PUBLIC_URL: urls.gongbu,
      GONGBU_HUBU_ENDPOINT: urls.hubu,
      GONGBU_ARTIFACT_DIR: scratchFolder(),
      GONGBU_ADOPT_AFTER_MS: ADOPT_AFTER_MS,
    },
    hub: {
      UNIFIED_MCP_DATABASE_URL: databases.hub,
      UNIFIED_MCP_PUBLIC_URL: urls.hub,
      UNIFIED_MCP_HUBU_ENDPOINT: urls.hubu,
      UNIFIED_MCP_GONGBU_ENDPOINT: urls.gongbu,
      UNIFIED_MCP_ENGRAM_ENDPOINT: urls.engram,
      UNIFIED_MCP_GOVERNED_EXECUTION_WAIT_MS: '500',
      UNIFIED_MCP_OPERATION_TICK_MS: '200',
    },
  };
}

async function forEachService<Value>(
  make: (name: ServiceName) => Value | Promise<Value>,
): Promise<Record<ServiceName, Value>> {
  const made = await Promise.all(SERVICES.map(async ({ name }) => [name, await make(name)]));
  return Object.fromEntries(made);
}
