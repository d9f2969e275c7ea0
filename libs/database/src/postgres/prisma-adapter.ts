import { EventEmitter } from 'node:events';
import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import type { Pool } from './pool';

export const BEGIN_WRITE = 'BEGIN ISOLATION LEVEL READ COMMITTED';

/** Prisma takes only the driver's pool, so it gets one that passes everything on to ours. */
export function prismaAdapter(pool: Pool, schema: string): PrismaPg {
  const facade = Object.assign(new pg.Pool(), {
    query: (config: pg.QueryConfig) => pool.query(config),
    connect: () => lend(pool),
  });
  return new PrismaPg(facade, { schema });
}

/** Prisma borrows a connection for one transaction, which thus begins and ends as ours do. */
async function lend(pool: Pool): Promise<object> {
  const connection = await pool.acquire();
  const steps = new Map([
    ['BEGIN', () => connection.begin(BEGIN_WRITE)],
    ['COMMIT', () => connection.commit()],
    ['ROLLBACK', () => connection.rollBack()],
  ]);
  let isReleased = false;
  return Object.assign(new EventEmitter(), {
    async query(config: pg.QueryConfig) {
      if (isReleased) throw new Error('the transaction has ended');
      const step = steps.get(config.text);
      return step ? step().then(() => ({ rowCount: 0 })) : connection.query(config);
    },
    release() {
      if (!isReleased) pool.release(connection);
      isReleased = true;
    },
  });
}
