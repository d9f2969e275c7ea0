import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@hubu/testing';
import { readLeaseConfig } from './leases';

const CLEAN =
  'authorization_ttl_seconds: 120\nlease_profiles:\n  default:\n    claim_ttl_seconds: 30\n';

function read(content: string) {
  const path = join(scratchFolder(), 'lease.yaml');
  writeFileSync(path, content);
  return readLeaseConfig(path);
}

test.each([
  ['a byte order mark and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['CR alone', CLEAN.replaceAll('\n', '\r')],
  ['no-break spaces', CLEAN.replaceAll(' ', '\u00a0')],
  ['quoted numbers', CLEAN.replace(/\d+/g, '"$&"')],
])('reads a lease file with %s', (_, content) => {
  expect(read(content)).toEqual({
    authorization_ttl_seconds: 120,
    default_lease_profile: 'default',
    lease_profiles: { default: { claim_ttl_seconds: 30 } },
  });
});

test.each([
  ['', 'It is empty'],
  ['authorization_ttl_seconds: 5m', 'authorization_ttl_seconds: must be a whole number of seconds'],
  ['default_lease_profile: Default', 'spelled exactly'],
])('refuses %j', (content, reason) => {
  expect(() => read(content)).toThrow(reason);
});
