import { createInterface } from 'node:readline';

// A stdio MCP server that does next to no work, so that what is measured is the proxy before it.

const inputSchema = {
  type: 'object',
  properties: {
    message: { type: 'string', description: 'The text that comes back, exactly as it was sent.' },
    language: { type: 'string', description: 'The language that it is in.', enum: ['en', 'fr'] },
    limit: { type: 'integer', description: 'The most characters that the caller expects.' },
  },
  required: ['message'],
};
const tools = Array.from({ length: Number(process.argv[2]) }, (_, index) => ({
  name: index === 0 ? 'echo' : `echo_${index}`,
  description:
    'Gives back the message that it is sent, and neither reads nor changes anything else.',
  inputSchema,
}));

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const results = {
    initialize: () => ({
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'echo', version: '1.0.0' },
    }),
    ping: () => ({}),
    'tools/list': () => ({ tools }),
    'tools/call': () => ({ content: [{ type: 'text', text: params.arguments.message }] }),
  };
  const result = results[method]?.();
  const error = result ? undefined : { code: -32601, message: 'Method not found' };
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, result, error })}\n`);
});
