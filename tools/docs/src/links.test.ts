import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import GithubSlugger from 'github-slugger';
import { marked } from 'marked';

const INDEX = 'docs/README.md';

const manual = readdirSync('docs', { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => join('docs', name));
const pages = new Map(['README.md', 'CHANGELOG.md', ...manual].map((file) => [file, read(file)]));

/** A page's anchors as GitHub makes them, and where its relative links and images lead. */
function read(file: string) {
  const slugger = new GithubSlugger();
  const anchors: string[] = [];
  const addresses: string[] = [];
  marked.walkTokens(marked.lexer(readFileSync(file, 'utf8')), (token) => {
    if (token.type === 'heading') anchors.push(slugger.slug(token.text));
    if (token.type === 'link' || token.type === 'image') addresses.push(token.href);
    if (token.type === 'html') addresses.push(...(token.raw.match(/(?<=src=")[^"]+/g) ?? []));
  });
  const links = addresses
    .filter((address) => !URL.canParse(address))
    .map((address) => {
      const [path, anchor] = address.split('#');
      return { address, anchor, target: path ? join(dirname(file), path) : file };
    });
  return { anchors, links };
}

test('every relative link leads to a file, and to a heading that it has', () => {
  const broken = [...pages].flatMap(([file, { links }]) =>
    links
      .filter(({ target, anchor }) =>
        anchor ? !pages.get(target)?.anchors.includes(anchor) : !existsSync(target),
      )
      .map(({ address }) => `${file}: ${address}`),
  );
  expect(broken).toEqual([]);
});

test('the index lists every page', () => {
  const listed = pages.get(INDEX)?.links.map(({ target }) => target);
  expect(manual.filter((file) => file !== INDEX && !listed?.includes(file))).toEqual([]);
});
