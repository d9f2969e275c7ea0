import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { scratchFolder } from '@hubu/testing';
import fc from 'fast-check';
import { keepSettings, withSettings } from './home-settings';
import { settingsFile } from './settings-file';

function homeWith(text: string | Buffer) {
  const home = scratchFolder();
  writeFileSync(settingsFile(home), text);
  return home;
}

test('a home keeps its settings, until the shell says otherwise', () => {
  const home = scratchFolder();
  const kept = {
    GONGBU_S3_URL: 'https://bucket.test',
    UNIFIED_MCP_ALLOW_HOSTS: 'wiki.test, 127.0.0.1',
    ENGRAM_EMBEDDER_URL: 'http://127.0.0.1:8080/v1',
  };
  keepSettings(home, {
    ...kept,
    HUBU_LEASE_CONFIG: 'leases.yaml',
    GONGBU_S3_SECRET_ACCESS_KEY: 'first',
    HUBU_AUTH_TOKEN: "the command's own",
    OTHER_DATABASE_URL: "another program's",
    PATH: '/bin',
  });
  keepSettings(home, {});
  expect(withSettings(home, {})).toEqual({
    ...kept,
    HUBU_LEASE_CONFIG: resolve('leases.yaml'),
    GONGBU_S3_SECRET_ACCESS_KEY: 'first',
  });
  expect(statSync(settingsFile(home)).mode & 0o077).toBe(0);

  keepSettings(home, { HUBU_LEASE_CONFIG: '', GONGBU_S3_SECRET_ACCESS_KEY_FILE: '/run/second' });
  expect(withSettings(home, {})).toEqual({
    ...kept,
    GONGBU_S3_SECRET_ACCESS_KEY_FILE: '/run/second',
  });
});

test('what 0.1.0 remembered moves into the file', () => {
  const home = scratchFolder();
  const stored = { HUBU_DATABASE_URL: 'postgresql://hubu:a%23b@db.test/hubu?sslmode=require' };
  writeFileSync(join(home, 'storage.json'), JSON.stringify(stored));
  expect(withSettings(home, {})).toEqual(stored);
  keepSettings(home, {});
  expect([existsSync(join(home, 'storage.json')), withSettings(home, {})]).toEqual([false, stored]);
});

test('a person’s lines and comments outlast a change', () => {
  const home = homeWith('# Ours\nHUBU_LEASE_CONFIG = leases.yaml # short\n\nHUBU_LOG_LEVEL=warn\n');
  keepSettings(home, { HUBU_LOG_LEVEL: 'info', GONGBU_LOG_LEVEL: 'error' });
  expect(readFileSync(settingsFile(home), 'utf8')).toBe(
    '# Ours\nHUBU_LEASE_CONFIG = leases.yaml # short\n\nHUBU_LOG_LEVEL=info\nGONGBU_LOG_LEVEL=error\n',
  );
  expect(withSettings(home, {})['HUBU_LEASE_CONFIG']).toBe(join(home, 'leases.yaml'));
});

test.each([
  '\ufeffHUBU_LOG_LEVEL=warn\r\nHUBU_LEASE_CONFIG=~/leases.yaml\r\n',
  'export hubu_log_level = "warn"  \n\tHUBU_LEASE_CONFIG=\'~/leases.yaml\' # mine',
  Buffer.from('\ufeffHUBU_LOG_LEVEL=warn\r\nHUBU_LEASE_CONFIG=~/leases.yaml', 'utf16le'),
])('a file as people save it reads as a clean one (%#)', (text) => {
  expect(withSettings(homeWith(text), {})).toEqual({
    HUBU_LOG_LEVEL: 'warn',
    HUBU_LEASE_CONFIG: join(homedir(), 'leases.yaml'),
  });
});

test.each([
  ['GONGBU_LOG_LEVEL: secret', 'is not NAME=value'],
  ['GONGBU_LOG_LEVEL="secret', 'closed'],
  ['GONGBU_LOG_LEVEL=“secret”', 'straight'],
  ['GONGBU_S3_SECRET_ACCESS_KEY=secret#1', 'in quotes'],
  ['hubu_log_level=secret', 'again, after line 1'],
  ['HUBU_AUTH_TOKEN=secret', 'no setting that a stack takes'],
  ['OPENAI_API_KEY=secret', 'no setting that a stack takes'],
])('%s is refused by its line, and not quoted', (line, cause) => {
  const read = () => withSettings(homeWith(`HUBU_LOG_LEVEL=warn\n${line}\n`), {});
  expect(read).toThrow(new RegExp(`^Line 2 of .*${cause}`));
  expect(read).not.toThrow(/secret/);
});

test('any value comes back as it was given', () => {
  const home = scratchFolder();
  const values = fc.string({ minLength: 1 }).filter((text) => text.trim() === text);
  const property = fc.property(values, (value) => {
    fc.pre(!(value.includes("'") && value.includes('`')));
    keepSettings(home, { GONGBU_S3_SECRET_ACCESS_KEY: value });
    expect(withSettings(home, {})).toEqual({ GONGBU_S3_SECRET_ACCESS_KEY: value });
  });
  fc.assert(property, { seed: 18, numRuns: 200 });
});
