import type { HubuOutput, HubuRequest, HubuRouteName } from '@hubu/contracts/hubu';
import type { Engine } from '@hubu/database';
import { STARTER_POLICY_YAML } from '@hubu/policy';
import { createTestDatabase } from '@hubu/testing';
import { Caller } from '../access/caller';
import { createApi } from '../app';
import { systemSources } from '../books/ids';
import type { Hubu } from '../hubu';
import { openHubu } from '../open-hubu';
import { readLeaseConfig } from '../spend/leases';
import { callHandler } from './call-handler';
import { NO_WEBHOOKS } from './no-webhooks';

export type Call = <Name extends HubuRouteName>(
  name: Name,
  request: HubuRequest<Name>,
) => Promise<HubuOutput<Name>>;

/** A Hubu in this process, for tests that must set its clock. */
export interface ClockedHubu {
  hubu: Hubu;
  setClock(time: string): void;
  /** Sets the clock, even back, and starts an owner there with the starter policy. */
  newOwner(time: string): Promise<{ caller: Caller; call: Call }>;
}

export async function openClockedHubu(engine: Engine): Promise<ClockedHubu> {
  let nowMs = Date.now();
  const databaseUrl = await createTestDatabase(engine);
  const config = { databaseUrl, leases: readLeaseConfig(undefined), approvalTtlSeconds: 60 };
  const hubu = await openHubu(
    { ...NO_WEBHOOKS, ...config },
    { ...systemSources, nowMs: () => nowMs },
  );
  const secrets = { auth: 'auth', approval: 'approval', reconciliation: 'reconciliation' };
  const { handlers } = createApi(hubu, { secrets, sourceCommit: '' });
  const { database } = hubu;
  const installation = async (): Promise<Caller> =>
    new Caller(
      await database.prisma.credential.findUniqueOrThrow({ where: { id: 'installation' } }),
    );

  return {
    hubu,
    setClock: (time) => void (nowMs = Date.parse(time)),
    async newOwner(time) {
      nowMs = Date.parse(time);
      const { user_id: id } = await callHandler(handlers, await installation(), 'initOwner', {});
      // An owner's time never falls, and a new one starts from that of the owner selected before.
      const data = { changedAt: new Date(nowMs) };
      await database.write((prisma) => prisma.owner.update({ where: { id }, data }));

      const caller = await installation();
      const call: Call = (name, request) => callHandler(handlers, caller, name, request);
      await call('applyPolicy', { policy_yaml: STARTER_POLICY_YAML });
      return { caller, call };
    },
  };
}
