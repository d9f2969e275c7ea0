import type { HubuRouteName } from '@hubu/contracts/hubu';
import { INSTALLATION } from '../access/authenticate';
import { Caller } from '../access/caller';
import { createApi } from '../app';
import type { HandlersFor, Hubu } from '../hubu';
import { callHandler } from './call-handler';

export interface StartedOwner {
  handlers: HandlersFor<HubuRouteName>;
  /** The installation, acting as the owner. */
  caller: Caller;
}

/** Makes an owner whose time starts at the clock's, even if the clock was set back. */
export async function startOwner(hubu: Hubu): Promise<StartedOwner> {
  const { database, sources } = hubu;
  const secrets = { auth: 'auth', approval: 'approval', reconciliation: 'reconciliation' };
  const { handlers } = createApi(hubu, { secrets, sourceCommit: '' });
  const installation = async (): Promise<Caller> =>
    new Caller(await database.prisma.credential.findUniqueOrThrow({ where: { id: INSTALLATION } }));

  const { user_id: id } = await callHandler(handlers, await installation(), 'initOwner', {});
  // A new owner starts from the time of the one selected before, which a small step back leaves.
  const data = { changedAt: new Date(sources.nowMs()) };
  await database.write((prisma) => prisma.owner.update({ where: { id }, data }));
  return { handlers, caller: await installation() };
}
