import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  type CallToolRequest,
  type CallToolResult,
  type ContentBlock,
  type ElicitRequestFormParams,
} from '@modelcontextprotocol/sdk/types.js';

// A stdio server with the tools that the official suite calls by name.

type Fixture = (call: CallToolRequest['params']) => Promise<CallToolResult> | CallToolResult;
type Form = ElicitRequestFormParams['requestedSchema'];

const STEP_MS = 50;
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
const SILENCE = 'UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAAB9AAACABAAZGF0YQIAAAAAAA==';

const server = new Server(
  { name: 'fixture', version: '1.0.0' },
  { capabilities: { tools: {}, logging: {} } },
);

const text = (words: string): ContentBlock => ({ type: 'text', text: words });
const image: ContentBlock = { type: 'image', data: PIXEL, mimeType: 'image/png' };
const resource: ContentBlock = {
  type: 'resource',
  resource: { uri: 'test://embedded-resource', mimeType: 'text/plain', text: 'Embedded.' },
};

const options = ['option1', 'option2', 'option3'];
const titled = [1, 2, 3].map((number) => ({ const: `value${number}`, title: `Choice ${number}` }));

async function ask(
  message: unknown,
  properties: Form['properties'],
  required?: string[],
): Promise<CallToolResult> {
  const requestedSchema = { type: 'object', properties, required } as const;
  const answer = await server.elicitInput({ message: String(message), requestedSchema });
  return { content: [text(`The person answered ${JSON.stringify(answer)}`)] };
}

const fixtures: Record<string, Fixture> = {
  test_simple_text: () => ({ content: [text('Plain text.')] }),
  test_image_content: () => ({ content: [image] }),
  test_audio_content: () => ({
    content: [{ type: 'audio', data: SILENCE, mimeType: 'audio/wav' }],
  }),
  test_embedded_resource: () => ({ content: [resource] }),
  test_multiple_content_types: () => ({ content: [text('Three kinds.'), image, resource] }),
  test_error_handling: () => ({ content: [text('It failed, as it should.')], isError: true }),
  async test_tool_with_logging() {
    for (const data of ['started', 'working', 'done']) {
      await server.sendLoggingMessage({ level: 'info', data });
      await sleep(STEP_MS);
    }
    return { content: [text('Logged.')] };
  },
  async test_tool_with_progress({ _meta: { progressToken } = {} }) {
    for (const progress of progressToken === undefined ? [] : [0, 50, 100]) {
      const params = { progressToken, progress, total: 100 };
      await server.notification({ method: 'notifications/progress', params });
      await sleep(STEP_MS);
    }
    return { content: [text('Finished.')] };
  },
  async test_sampling({ arguments: sent }) {
    const content = { type: 'text', text: String(sent?.['prompt']) } as const;
    const answer = await server.createMessage({
      messages: [{ role: 'user', content }],
      maxTokens: 100,
    });
    return { content: [text(`The model answered ${JSON.stringify(answer.content)}`)] };
  },
  test_elicitation: ({ arguments: sent }) =>
    ask(sent?.['message'], { username: { type: 'string' }, email: { type: 'string' } }, [
      'username',
      'email',
    ]),
  test_elicitation_sep1034_defaults: () =>
    ask('Each field has a default.', {
      name: { type: 'string', default: 'John Doe' },
      age: { type: 'integer', default: 30 },
      score: { type: 'number', default: 95.5 },
      status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
      verified: { type: 'boolean', default: true },
    }),
  test_elicitation_sep1330_enums: () =>
    ask('Each field is a kind of choice.', {
      untitledSingle: { type: 'string', enum: options },
      titledSingle: { type: 'string', oneOf: titled },
      legacyEnum: {
        type: 'string',
        enum: ['opt1', 'opt2', 'opt3'],
        enumNames: ['One', 'Two', 'Three'],
      },
      untitledMulti: { type: 'array', items: { type: 'string', enum: options } },
      titledMulti: { type: 'array', items: { anyOf: titled } },
    }),
};

server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: Object.keys(fixtures).map((name) => ({
    name,
    description: name.replaceAll('_', ' '),
    inputSchema: { type: 'object' as const },
  })),
}));
server.setRequestHandler(
  CallToolRequestSchema,
  ({ params }) =>
    fixtures[params.name]?.(params) ?? { content: [text('No such tool.')], isError: true },
);
void server.connect(new StdioServerTransport());
