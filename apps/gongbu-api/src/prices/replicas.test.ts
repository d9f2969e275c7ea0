import { createClient, unwrap } from '@hubu/client';
import { gongbuRoutes } from '@hubu/contracts/gongbu';
import { createTestDatabase, eventually, startService } from '@hubu/testing';

test('a price that is set through one replica holds on the others', async () => {
  const settings = {
    GONGBU_DATABASE_URL: await createTestDatabase('postgresql'),
    GONGBU_OPERATOR_TOKEN: 'the-operator-of-both-replicas',
  };
  const start = () => startService('gongbu-api', settings);
  const [first, second] = await Promise.all([start(), start()]);
  const headers = { authorization: `Bearer ${settings.GONGBU_OPERATOR_TOKEN}` };
  const operatorAt = (baseUrl: string) => createClient(gongbuRoutes, { baseUrl, headers });
  try {
    const model = { provider: 'openai', model: 'mine' };
    await unwrap(operatorAt(first.url).setPrice({ ...model, rates: { input: '3', output: '15' } }));
    await eventually(async () =>
      expect((await unwrap(operatorAt(second.url).listPrices(model))).prices).toHaveLength(1),
    );
  } finally {
    await Promise.all([first.stop(), second.stop()]);
  }
});
