import { allowedHostsSetting, mayConnect } from './address-guard';

const decide = (address: string, allowed = '') =>
  mayConnect('host.test', address, allowedHostsSetting.parse(allowed));

it.each([
  ...[
    '0.0.0.0',
    '10.1.2.3',
    '100.64.0.1',
    '127.9.9.9',
    '169.254.1.1',
    '172.16.0.1',
    '192.168.0.1',
    '224.0.0.1',
  ],
  ...[
    '::',
    '::1',
    '::10.0.0.1',
    '::ffff:10.0.0.1',
    '64:ff9b::a00:1',
    '2002:a00:1::',
    'fc00::1',
    'fe80::1',
  ],
])('refuses %s by default', (address) => {
  expect(decide(address)).toBe(false);
});

it.each(['11.0.0.1', '172.32.0.1', '::ffff:11.0.0.1', '2a00::1'])('permits %s', (address) => {
  expect(decide(address)).toBe(true);
});

it('permits a listed name, address or range, and no more', () => {
  for (const allowed of ['HOST.test.', '10.0.0.5', ' fd00::/8 ,10.0.0.0/24,']) {
    expect(decide('10.0.0.5', allowed)).toBe(true);
  }
  for (const allowed of ['test', '10.0.0.6', '10.0.1.0/24', 'fd00::/8']) {
    expect(decide('10.0.0.5', allowed)).toBe(false);
  }
});

it.each(['http://host.test', 'host.test:80', '*.test', '10.0.0.0/33', '10.1'])(
  'names %s as a mistake',
  (entry) => {
    expect(allowedHostsSetting.safeParse(entry).error?.message).toContain(entry);
  },
);
