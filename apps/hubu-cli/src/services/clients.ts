import {
  createClient,
  type CallOptions,
  type Client,
  type ClientOptions,
  type Failure,
} from '@hubu/client';
import type { RouteTable } from '@hubu/contracts';
import { engramRoutes } from '@hubu/contracts/engram';
import { gongbuRoutes } from '@hubu/contracts/gongbu';
import { hubRoutes } from '@hubu/contracts/hub';
import {
  CAPABILITIES,
  CAPABILITY_HEADERS,
  hubuRoutes,
  requirementFor,
  type Capability,
  type HubuRouteName,
} from '@hubu/contracts/hubu';
import type { Services } from '@hubu/workflows';
import type { Cli } from '../frame/cli';
import { orStop } from './call-failure';
import {
  addressOf,
  findSecret,
  isRemoteMember,
  needsOperator,
  requireSecret,
  type SecretName,
  type Service,
} from './settings';

const TIMEOUT_MS = 30_000;

/** A client whose methods give their output, or end the command with a `CliError`. */
type Strict<Routes extends RouteTable> = {
  [Name in keyof Routes]: (
    ...call: Parameters<Client<Routes>[Name]>
  ) => Promise<Exclude<Awaited<ReturnType<Client<Routes>[Name]>>, Failure>>;
};

export type Hubu = Strict<typeof hubuRoutes>;
export type Gongbu = Strict<typeof gongbuRoutes>;
export type Hub = Strict<typeof hubRoutes>;

/** Each secret is read and sent only for a route that asks for it. */
export function hubuOf(cli: Cli): Hubu {
  if (isRemoteMember(cli)) return hubuThroughHub(cli);
  return strictClient(hubuRoutes, cli, 'hubu', 'hubu_auth_token', (name, input) =>
    Object.fromEntries(
      capabilitiesFor(name, input).map((capability) => [
        CAPABILITY_HEADERS[capability],
        findSecret(cli, `hubu_${capability}_token`),
      ]),
    ),
  );
}

/** The hub adds the member's own credential, so no header of the caller's is passed on. */
function hubuThroughHub(cli: Cli): Hubu {
  const { callHubu } = hubOf(cli);
  const methods = Object.entries(hubuRoutes).map(([operation, { access }]) => [
    operation,
    async (input?: Record<string, unknown>, { signal, timeoutMs }: CallOptions = {}) => {
      if (access !== 'public' && requirementFor(access, input).kinds.length === 0) {
        throw needsOperator('Run it where the stack runs.');
      }
      return callHubu({ operation, input }, { signal, timeoutMs });
    },
  ]);
  return Object.fromEntries(methods);
}

export function gongbuOf(cli: Cli): Gongbu {
  return strictClient(gongbuRoutes, cli, 'gongbu', 'gongbu_operator_token');
}

export function engramOf(cli: Cli): Strict<typeof engramRoutes> {
  return strictClient(engramRoutes, cli, 'engram', 'engram_operator_token');
}

export function hubOf(
  cli: Cli,
  bearer: 'hub_credential' | 'hub_operator_token' = 'hub_credential',
): Hub {
  return strictClient(hubRoutes, cli, 'hub', bearer);
}

export function servicesOf(cli: Cli): Services {
  return { hubu: hubuOf(cli), hub: hubOf(cli) };
}

export function clientOptions(cli: Cli, service: Service, bearer?: SecretName): ClientOptions {
  const authorization = bearer && `Bearer ${requireSecret(cli, bearer)}`;
  return { baseUrl: addressOf(cli, service), timeoutMs: TIMEOUT_MS, headers: { authorization } };
}

function capabilitiesFor(name: HubuRouteName, input: unknown): readonly Capability[] {
  // Only someone who holds a capability can issue or rotate a credential of that kind.
  if (name === 'createCredential' || name === 'rotateCredential') return CAPABILITIES;
  const { access } = hubuRoutes[name];
  const capability = access === 'public' ? undefined : requirementFor(access, input).capability;
  return capability ? [capability] : [];
}

function strictClient<Routes extends RouteTable>(
  routes: Routes,
  cli: Cli,
  service: Service,
  bearer: SecretName,
  headersFor?: (name: keyof Routes, input: unknown) => CallOptions['headers'],
): Strict<Routes> {
  const methods = Object.entries(routes).map(([name, route]) => [
    name,
    async (input: unknown, options?: CallOptions) => {
      const settings = clientOptions(cli, service, route.access === 'public' ? undefined : bearer);
      const headers = { ...headersFor?.(name, input), ...options?.headers };
      return orStop(createClient({ route }, settings).route(input, { ...options, headers }));
    },
  ]);
  return Object.fromEntries(methods);
}
