import { createTestDatabase, engines } from '@hubu/testing';
import fc from 'fast-check';
import {
  coalesceReads,
  createBatchWriter,
  createGroupCommit,
  DatabaseRefusedError,
  openDatabase,
  OverloadedError,
  type Database,
} from '.';
import { schema, tables, type PrismaClient } from './generated';

const text = fc.string({ unit: 'grapheme' }).filter((value) => !value.includes('\0'));
const sample = fc.record(
  {
    shelf: fc.tuple(fc.uuid(), text).map((parts) => parts.join('"\\{,}')),
    slot: fc.integer(),
    units: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
    ratio: fc.option(fc.double({ noNaN: true, min: 0.001, max: 1e9 })),
    open: fc.boolean(),
    seenAt: fc.option(
      fc.date({ min: new Date('1970-01-02'), max: new Date('9999-12-31'), noInvalidDate: true }),
    ),
    colour: fc.constantFrom('red' as const, 'blue' as const),
    bytes: fc.option(fc.uint8Array().map((bytes) => Buffer.from(bytes))),
  },
  { noNullPrototype: true },
);

describe.each(engines)('on %s', (engine) => {
  let url: string;
  let database: Database<PrismaClient>;
  const count = (prefix: string) =>
    database.prisma.counter.count({ where: { id: { startsWith: prefix } } });

  beforeAll(async () => {
    url = await createTestDatabase(engine);
    database = await openDatabase(url, schema);
  });
  afterAll(() => database.close());

  test('statements and Prisma Client read back exactly what was written', async () => {
    await fc.assert(
      fc.asyncProperty(sample, sample, async (first, second) => {
        const key = { shelf: first.shelf, slot: first.slot };
        const changed = { ...second, ...key };
        const find = () =>
          database.reader.find(tables.sample, ['shelf', 'slot'], [[key.shelf, key.slot]]);

        await database.transact((transaction) => transaction.insert(tables.sample, [first]));
        expect(await find()).toEqual([first]);
        await database.transact((transaction) =>
          transaction.update(
            tables.sample,
            [changed],
            ['units', 'ratio', 'open', 'seenAt', 'colour', 'bytes'],
          ),
        );
        expect(await find()).toEqual([changed]);
        const viaPrisma = await database.prisma.sample.findFirst({ where: key });
        expect({ ...viaPrisma, bytes: null }).toEqual({ ...changed, bytes: null });
        await database.write((prisma) => prisma.sample.deleteMany());
      }),
      { seed: 7, numRuns: 40 },
    );
  });

  test('a rollback is seen by no reader, and takes no other write with it', async () => {
    let other: Promise<unknown> | undefined;
    const failing = database.transact(async (transaction) => {
      await transaction.insert(tables.counter, [{ id: 'rollback-lost', value: 1 }]);
      other = database.write((prisma) =>
        prisma.counter.create({ data: { id: 'rollback-kept', value: 1 } }),
      );
      expect(await count('rollback-lost')).toBe(0);
      throw new Error('undo');
    });
    await expect(failing).rejects.toThrow('undo');
    await other;
    expect([await count('rollback-lost'), await count('rollback-kept')]).toEqual([0, 1]);
  });

  test('a snapshot does not see a commit made while it is open', async () => {
    const sql = `SELECT count(*) AS "rows" FROM "Counter" WHERE "id" = ?`;
    await database.snapshot(async (reader) => {
      expect(await reader.query(sql, ['snapshot'])).toEqual([{ rows: 0n }]);
      await database.transact((transaction) =>
        transaction.insert(tables.counter, [{ id: 'snapshot', value: 1 }]),
      );
      expect(await reader.query(sql, ['snapshot'])).toEqual([{ rows: 0n }]);
      expect(await database.reader.query(sql, ['snapshot'])).toEqual([{ rows: 1n }]);
    });
  });

  test('a lock lets no increment be lost', async () => {
    await database.write((prisma) => prisma.counter.create({ data: { id: 'lock', value: 0 } }));
    const increment = () =>
      database.transact(async (transaction) => {
        const [row] = await transaction.lock(tables.counter, ['lock']);
        const value = (row?.value ?? NaN) + 1;
        await transaction.update(tables.counter, [{ id: 'lock', value }], ['value']);
      });
    await Promise.all(Array.from({ length: 30 }, increment));
    const find = coalesceReads(database.reader, tables.counter, 'id');
    expect(await Promise.all([find('lock'), find('none'), find('lock')])).toEqual([
      { id: 'lock', value: 30 },
      undefined,
      { id: 'lock', value: 30 },
    ]);
  });

  test('one bad write does not fail its neighbours', async () => {
    const { write } = createGroupCommit(database);
    const results = await Promise.allSettled(
      ['group-a', 'group-b', 'group-a', 'group-c'].map((id) =>
        write((transaction) => transaction.insert(tables.counter, [{ id, value: 1 }])),
      ),
    );
    expect(results.map(({ status }) => status[0]).join('')).toBe('ffrf');
    expect(await count('group-')).toBe(3);
  });

  test('batches keep their order, and a full queue still has room for finalizing', async () => {
    const batches: string[] = [];
    const writer = createBatchWriter<string, string>({
      database,
      capacity: 8,
      apply: async (_, commands) => {
        batches.push(commands.join(''));
        return commands.map((command) => command.toUpperCase());
      },
    });
    const taken = [...'abcdef'].map((each) => writer.submit(each, { alone: each === 'c' }));
    const refused = writer.submit('x');
    taken.push(writer.submit('g', { finalizing: true }));

    await expect(refused).rejects.toThrow(OverloadedError);
    expect((await Promise.all(taken)).join('')).toBe('ABCDEFG');
    expect(batches).toEqual(['ab', 'c', 'defg']);
  });

  test('later migrations apply once, and an older version refuses the result', async () => {
    const fresh = await createTestDatabase(engine);
    const sql = `INSERT INTO "Counter" VALUES ('migrated', 1)`;
    const newer = {
      ...schema,
      migrations: [...schema.migrations, { name: '0002_x', sql: { sqlite: sql, postgresql: sql } }],
    };
    await (await openDatabase(fresh, schema)).close();
    const racers = engine === 'sqlite' ? [newer] : [newer, newer, newer];
    for (const opened of await Promise.all(racers.map((each) => openDatabase(fresh, each)))) {
      expect(await opened.prisma.counter.count()).toBe(1);
      await opened.close();
    }
    await expect(openDatabase(fresh, schema)).rejects.toThrow(/0002_x.*newer version/);
  });

  test('commits are synced to disk', async () => {
    const sql = engine === 'sqlite' ? 'PRAGMA synchronous' : 'SHOW synchronous_commit';
    const [setting] = await database.transact((transaction) => transaction.query<object>(sql));
    expect(Object.values(setting ?? {})).toEqual([engine === 'sqlite' ? 2n : 'on']);
  });
});

test('a SQLite file opens for one process at a time', async () => {
  const url = await createTestDatabase('sqlite');
  const first = await openDatabase(url, schema);
  await expect(openDatabase(url, schema)).rejects.toThrow(DatabaseRefusedError);
  await first.close();
  await (await openDatabase(url, schema)).close();
});
