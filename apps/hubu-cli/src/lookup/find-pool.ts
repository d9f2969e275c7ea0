import type { Pool } from '@hubu/contracts/hubu';
import { allPages, foldName } from '@hubu/workflows';
import { CliError } from '../frame/cli-error';
import type { Hubu } from '../services/clients';

/** The pool with this id, or with this name in any case. */
export async function findPool(hubu: Hubu, nameOrId: string): Promise<Pool> {
  const wanted = foldName(nameOrId);
  const { pools } = await allPages(hubu.listPools, 'pools');
  const pool = pools.find(({ pool_id, name }) => pool_id === wanted || foldName(name) === wanted);
  if (pool) return pool;
  throw new CliError(
    `You have no pool "${nameOrId}".`,
    'See them with "hubu pool list", or make one with "hubu pool create".',
    { code: 'pool_not_found' },
  );
}

export async function poolIdOf(hubu: Hubu, name: string | undefined): Promise<string | undefined> {
  return name === undefined ? undefined : (await findPool(hubu, name)).pool_id;
}
