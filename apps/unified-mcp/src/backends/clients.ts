import {
  createByteClient,
  createClient,
  createHubuClient,
  traced,
  UnknownOutcome,
  type ByteClient,
  type Client,
  type HubuClient as PlainHubuClient,
  type HubuClientOptions,
  type Traced,
} from '@hubu/client';
import type { RouteTable } from '@hubu/contracts';
import { ACCOUNT_HEADER, artifactByteRoutes, gongbuRoutes } from '@hubu/contracts/gongbu';
import type { HubuCredential } from '@hubu/contracts/hub';
import { hubuRoutes } from '@hubu/contracts/hubu';
import type { StoredBearer } from './stored-bearer';

export type HubuClient = Traced<PlainHubuClient>;
export type GongbuClient = Client<typeof gongbuRoutes> & ByteClient<typeof artifactByteRoutes>;

export interface Backends {
  /** The hub has no credential of its own: without the caller's, only public routes answer. */
  hubu(credential: HubuCredential | undefined, requestId?: string): HubuClient;
  /** `accounts` is one account id or, for a read, several with commas between. */
  gongbu(accounts?: string, requestId?: string): GongbuClient;
}

const NO_CREDENTIAL = {};

export function createBackends(
  endpoints: { hubu?: string; gongbu?: string },
  gongbuBearer: StoredBearer,
  witnessing: Pick<HubuClientOptions, 'witness' | 'witnessToken'>,
): Backends {
  const noHubu = unconfigured<HubuClient>('Hubu', hubuRoutes);
  const noGongbu = unconfigured<GongbuClient>('Gongbu', { ...gongbuRoutes, ...artifactByteRoutes });
  const gongbu = endpoints.gongbu ? createGongbuClient(endpoints.gongbu) : undefined;
  // The keyring gives the same object for a credential that is in use.
  const hubuClients = new WeakMap<object, HubuClient>();

  return {
    hubu(credential, requestId) {
      if (!endpoints.hubu) return noHubu;
      const client =
        hubuClients.get(credential ?? NO_CREDENTIAL) ??
        createHubuClient({
          ...witnessing,
          baseUrl: endpoints.hubu,
          token: credential?.token,
          approvalToken: credential?.approval_capability,
          reconciliationToken: credential?.reconciliation_capability,
        });
      hubuClients.set(credential ?? NO_CREDENTIAL, client);
      return traced(client, requestId);
    },
    gongbu(accounts, requestId) {
      if (!gongbu || !gongbuBearer.current) return noGongbu;
      const authorization = `Bearer ${gongbuBearer.current}`;
      return traced(gongbu, requestId, { authorization, [ACCOUNT_HEADER]: accounts });
    },
  };
}

function createGongbuClient(baseUrl: string): GongbuClient {
  return {
    ...createClient(gongbuRoutes, { baseUrl }),
    ...createByteClient(artifactByteRoutes, { baseUrl }),
  };
}

/** A client that sends nothing, for work that goes on without the backend. */
function unconfigured<Methods>(name: string, routes: RouteTable): Methods {
  const outcome = new UnknownOutcome('not_sent', `${name} is not configured`);
  const methods = Object.keys(routes).map((route) => [route, async () => outcome]);
  return Object.fromEntries(methods);
}
