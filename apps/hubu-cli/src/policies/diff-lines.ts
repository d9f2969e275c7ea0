import { describeCondition, type Policy } from '@hubu/policy';

/** What one policy says and the other does not. Every rule runs, so their order is left out. */
export function diffLines(from: Policy, to: Policy): { removed: string[]; added: string[] } {
  const [before, after] = [linesOf(from), linesOf(to)];
  return {
    removed: [...before].filter((line) => !after.has(line)),
    added: [...after].filter((line) => !before.has(line)),
  };
}

function linesOf({ id, version, default_effect, rules }: Policy): Set<string> {
  return new Set([
    `id: ${id}`,
    `version: ${version}`,
    `default_effect: ${default_effect}`,
    ...rules.map(
      (rule) =>
        `rule ${rule.id}: ${rule.effect} when ${describeCondition(rule.when)} (${rule.reason})`,
    ),
  ]);
}
