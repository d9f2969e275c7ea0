import { startFaultProxy, startStack } from '@hubu/testing';

test('set-up that loses a reply at each step in turn ends whole, with no spare credential', async () => {
  const stack = await startStack({ setUp: false });
  const [hubu, gongbu, hub] = await Promise.all(
    [stack.hubu, stack.gongbu, stack.hub].map(({ url }) => startFaultProxy(url)),
  );
  const { profile } = stack;
  const env = {
    HUBU_URL: hubu.url,
    HUBU_AUTH_TOKEN: profile.hubu_auth_token,
    HUBU_APPROVAL_TOKEN: profile.hubu_approval_token,
    HUBU_RECONCILIATION_TOKEN: profile.hubu_reconciliation_token,
    GONGBU_URL: gongbu.url,
    GONGBU_OPERATOR_TOKEN: profile.gongbu_operator_token,
    UNIFIED_MCP_URL: hub.url,
    UNIFIED_MCP_OPERATOR_TOKEN: profile.hub_operator_token,
  };
  try {
    for (const [proxy, step] of [
      [hubu, /POST \/credentials$/],
      [gongbu, /POST \/v1\/setup\/router-bearer/],
      [hub, /POST \/api\/setup\/hub/],
    ] as const) {
      proxy.inject(step, { at: 'reply' });
      expect((await stack.cli(['init'], { env })).code).toBe(3);
      proxy.heal();
    }
    await stack.cliJson(['init']);

    expect(await stack.cliJson(['doctor'])).toMatchObject({ healthy: true });
    const { credentials } = await stack.cliJson(['credential', 'list']);
    expect(credentials.map(({ kind }) => kind).sort()).toEqual([
      'approval',
      'executor',
      'executor',
      'owner',
      'reconciliation',
    ]);
  } finally {
    await Promise.all([hubu.close(), gongbu.close(), hub.close(), stack.stop()]);
  }
});
