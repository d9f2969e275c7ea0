import { startModelStandIn } from '@hubu/testing';

// The stand-in as a process of its own. Each message to it is answered with its bill so far.

void startModelStandIn().then((standIn) => {
  const never = new Promise(() => undefined);
  const endless = standIn.expect({ beforeEvent: (index) => (index > 1 ? never : undefined) });
  process.send?.({ baseUrl: standIn.baseUrlOf('openai'), key: standIn.key, endless });
  process.on('message', () => process.send?.(String(standIn.total)));
});
process.on('disconnect', () => process.exit());
