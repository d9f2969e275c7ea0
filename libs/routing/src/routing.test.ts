import fc from 'fast-check';
import { firstObstacle, ownerOf, routingFixture, type Prerequisite } from '.';

const names: string[] = routingFixture.tools.map(({ name }) => name);
const seeded = { seed: 42 };

describe('the fixture', () => {
  it('holds 42 distinct names, sorted, that every client accepts', () => {
    expect(names).toEqual([...new Set(names)].sort());
    expect(names.filter((name) => /^[\w-]{1,48}$/.test(name))).toHaveLength(42);
  });

  it('gives the router 6 tools, Gongbu 5 and Hubu 31', () => {
    const count = (owner: string) => names.filter((name) => ownerOf(name) === owner).length;
    expect([count('router'), count('gongbu'), count('hubu')]).toEqual([6, 5, 31]);
    expect(ownerOf('hubu_submit_governed_execution')).toBe('router');
  });

  it('routes no name that is merely like a listed one', () => {
    const nearMiss = fc
      .tuple(fc.constantFrom(...names), fc.nat(45), fc.string({ maxLength: 3 }), fc.nat(3))
      .map(([name, at, added, cut]) => name.slice(0, at) + added + name.slice(at + cut));
    const inherited = fc.constantFrom('constructor', '__proto__', 'HUBU_LIST_USERS', 'hubu_');
    fc.assert(
      fc.property(fc.oneof(nearMiss, inherited), (name) => {
        expect(ownerOf(name) !== undefined).toBe(names.includes(name));
      }),
      { ...seeded, numRuns: 1000 },
    );
  });
});

describe('firstObstacle', () => {
  const state = fc.constantFrom(
    ...(['available', 'degraded', 'unavailable', 'incompatible', 'unconfigured'] as const),
  );
  const conditions = fc.record({
    hubu: state,
    gongbu: state,
    store: fc.constantFrom('available' as const, 'unavailable' as const),
  });
  const needs = fc.shuffledSubarray<Prerequisite>(['hubu', 'gongbu', 'gongbu_ready', 'store']);

  it('reports the first need that fails when asked alone', () => {
    fc.assert(
      fc.property(needs, conditions, (wanted, found) => {
        const alone = wanted.map((need) => firstObstacle([need], found));
        expect(firstObstacle(wanted, found)).toEqual(alone.find(Boolean));
      }),
      seeded,
    );
  });

  it('never blames a part that works, and clears once each blamed part is repaired', () => {
    fc.assert(
      fc.property(needs, conditions, (wanted, found) => {
        const repaired = { ...found };
        for (let obstacle; (obstacle = firstObstacle(wanted, repaired));) {
          expect(repaired[obstacle.part]).not.toBe('available');
          repaired[obstacle.part] = 'available';
        }
      }),
      seeded,
    );
  });

  it('lets a degraded Gongbu be read but not given work', () => {
    const found = { hubu: 'available', gongbu: 'degraded', store: 'available' } as const;
    expect(firstObstacle(['gongbu'], found)).toBeUndefined();
    expect(firstObstacle(['gongbu_ready'], found)?.reason).toBe('backend_not_ready');
  });
});
