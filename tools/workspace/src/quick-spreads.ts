import { readFile } from 'node:fs/promises';
import type { Plugin } from 'esbuild';
import ts from 'typescript';

/**
 * Node 20 gives each `{ ...old, added }` a hidden class of its own for every added key, which takes
 * some 600 ns a key and slows all the code that then sees the object. Only a literal that begins
 * with a spread does that, so the bundle puts an empty one first and the source stays plain.
 */
export const quickSpreads: Plugin = {
  name: 'quick-spreads',
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, async ({ path }) => ({
      contents: leadWithEmptySpread(await readFile(path, 'utf8')),
      loader: 'ts',
    }));
  },
};

export function leadWithEmptySpread(source: string): string {
  const starts: number[] = [];
  const visit = (node: ts.Node): void => {
    const [first, second] = ts.isObjectLiteralExpression(node) ? node.properties : [];
    if (first && second && ts.isSpreadAssignment(first)) starts.push(first.pos);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile('source.ts', source, ts.ScriptTarget.Latest));
  return starts
    .sort((left, right) => right - left)
    .reduce((text, start) => `${text.slice(0, start)} ...{},${text.slice(start)}`, source);
}
