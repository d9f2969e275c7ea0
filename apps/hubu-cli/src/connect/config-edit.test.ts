import fc from 'fast-check';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { applyEdit, revertEdit, type ConfigEdit } from './config-edit';

const server = { command: 'C:\\Program Files\\node.exe', args: ['"odd" $& path'], env: { A: 'b' } };
const jsonServer: ConfigEdit = {
  format: 'json',
  file: '',
  path: ['servers', 'hubu'],
  value: server,
};
const tomlServer: ConfigEdit = {
  format: 'toml',
  file: '',
  path: ['mcp_servers', 'hubu'],
  value: server,
};
const rule: ConfigEdit = {
  format: 'json',
  file: '',
  path: ['permissions', 'deny'],
  value: 'Bash(hubu:*)',
  isItem: true,
};

function undo(text: string, added: ConfigEdit[]) {
  return added.reduceRight(revertEdit, text);
}

describe('JSON with comments', () => {
  const gap = fc.constantFrom('', ' ', '\n  ', '\r\n\t', ' /* a, "b" */ ', ' // c, }\n');
  const member = fc.tuple(gap, fc.constantFrom('1', '"//"', '[1,2]', '{"hubu":0}'), gap);
  const members = (prefix: string) =>
    fc
      .array(member, { minLength: 1, maxLength: 3 })
      .map((list) =>
        list
          .map(([before, value, after], index) => `${before}"${prefix}${index}":${value}${after}`)
          .join(','),
      );
  const file = fc
    .tuple(gap, members('top'), fc.option(members('server')), fc.constantFrom('', ','), gap)
    .map(
      ([head, top, servers, comma, tail]) =>
        `${head}{${top}${servers ? `,"servers":{${servers}}` : ''}${comma}}${tail}`,
    );

  test('adds only the server, and undoing gives back the same bytes', () => {
    fc.assert(
      fc.property(file, (original) => {
        const { text, added } = applyEdit(original, jsonServer);
        const before = parseJsonc(original);
        expect(parseJsonc(text)).toEqual({
          ...before,
          servers: { ...before.servers, hubu: server },
        });
        expect(undo(text, added)).toBe(original);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test('puts a pattern last, and undoing gives back the same bytes', () => {
    const pattern: ConfigEdit = { ...jsonServer, value: 'deny', isPattern: true };
    fc.assert(
      fc.property(file, (original) => {
        const { text, added } = applyEdit(original, pattern);
        const errors = [];
        const { servers } = parseJsonc(text, errors, { allowTrailingComma: true });
        expect([errors, Object.entries(servers).at(-1)]).toEqual([[], ['hubu', 'deny']]);
        expect(undo(text, added)).toBe(original);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test('gives an overridden value back, unless the user has chosen again since', () => {
    const edit: ConfigEdit = { ...jsonServer, path: ['auth'], value: 'key', overrides: true };
    const { text, added } = applyEdit('{"auth": "oauth" /* mine */}', edit);
    expect(text).toBe('{"auth": "key" /* mine */}');
    expect(undo(text, added)).toBe('{"auth": "oauth" /* mine */}');
    expect(undo('{"auth": "vertex"}', added)).toBe('{"auth": "vertex"}');
  });

  test.each([
    '{}',
    '{ }',
    '{\n}\n',
    '{"servers":{}}',
    '{ // none yet\n}',
    '{\n  "servers": {\n  }\n}\n',
  ])('fills and empties %j', (original) => {
    const { text, added } = applyEdit(original, jsonServer);
    expect(parseJsonc(text)).toEqual({ servers: { hubu: server } });
    expect(undo(text, added).replace(/\s/g, '')).toBe(original.replace(/\s/g, ''));
  });

  test('keeps what was added since, even after the client rewrote the file', () => {
    const { text, added } = applyEdit('{}', rule);
    const rewritten = JSON.parse(text);
    rewritten.permissions.deny.unshift('Read(.env)');
    const undone = undo(JSON.stringify(rewritten, null, 2), added);
    expect(JSON.parse(undone)).toEqual({ permissions: { deny: ['Read(.env)'] } });
  });

  test('never takes back a rule that the user had written', () => {
    const original = '{"permissions":{"deny":["Bash(hubu:*)"]}}';
    expect(applyEdit(original, rule)).toEqual({ text: original, added: [] });
  });

  test.each([
    ['{\n"a": 1\n"b": 2}', 'line 3'],
    ['[]', 'does not hold a JSON object'],
    ['{"servers": []}', '"servers" is not an object'],
    ['{"servers": {}, "servers": {}}', '"servers" appears twice'],
  ])('refuses %j', (original, reason) => {
    expect(() => applyEdit(original, jsonServer)).toThrow(reason);
  });
});

describe('TOML', () => {
  test.each([
    '',
    'model = "x"',
    '# mine\r\nmodel = "x" # why\r\n',
    '[mcp_servers.other]\ncommand = "y"\n\n# end\n',
  ])('appends to %j, and undoing gives back the same bytes', (original) => {
    const { text, added } = applyEdit(original, tomlServer);
    expect(text.startsWith(original)).toBe(true);
    expect(parseToml(text)).toMatchObject({ mcp_servers: { hubu: server } });
    expect(undo(text, added)).toBe(original);
  });

  test('keeps the tables and comments that came after it', () => {
    const { text, added } = applyEdit('model = "x"\n', tomlServer);
    const later = '\n# trusted\n[mcp_servers.hubu2]\ncommand = "z"\n';
    expect(undo(text + later, added)).toBe(`model = "x"\n${later}`);
  });

  test.each([
    ['a = 1\nkey = "secret', /^line 2 is not valid TOML$/],
    ['mcp_servers = { other = { command = "y" } }', /not written as \[mcp_servers.NAME\] tables/],
  ])('refuses %j', (original, reason) => {
    expect(() => applyEdit(original, tomlServer)).toThrow(reason);
  });
});

describe('lines', () => {
  const lines: ConfigEdit = { format: 'text', file: '', value: '# Ours (2).\nKEY=$&\n' };

  test.each(['', 'KEY=mine', 'KEY=mine\n', 'A=1\r\nKEY=mine\r\n', 'A=1\r\nKEY=mine'])(
    'go at the end of %j, and come out again',
    (original) => {
      const { text, added } = applyEdit(original, lines);
      expect(text).toMatch(/(^|\n)# Ours \(2\)\.\r?\nKEY=\$&\r?\n$/);
      expect(undo(text, added)).toBe(original);
      expect(undo(text.trimEnd(), added)).toBe(original);
    },
  );

  test('come out of a file that was saved again with other endings and more lines', () => {
    const { text, added } = applyEdit('A=1', lines);
    expect(undo(`${text}B=2\n`.replaceAll('\n', '\r\n'), added)).toBe('A=1\r\nB=2\r\n');
  });
});
