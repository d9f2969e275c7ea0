import { join } from 'node:path';
import { callTool, connectMcp, startStack, type Stack } from '@hubu/testing';

const MEMORY = require.resolve('@modelcontextprotocol/server-memory/dist/index.js');

let stack: Stack;

beforeAll(async () => {
  stack = await startStack({ without: ['gongbu'] });
});
afterAll(() => stack.stop());

it('mounts a command, gives an agent its own token and a limit, and unmounts it', async () => {
  const add = [
    'connection',
    'add',
    'notes',
    '--token-env',
    'MEMORY_FILE_PATH',
    '--',
    'node',
    MEMORY,
  ];
  const added = await stack.cli(add);
  expect(added.stdout).toMatch(/Status +needs_credential\nTools +9/);
  expect(added.stderr).toContain('hubu connection save-token notes');
  expect((await stack.cli(['connection', 'verify', 'notes'])).code).toBe(1);
  expect((await stack.cli(['connection', 'login', 'notes'])).stderr).toContain('save-token notes');

  const agent = await connectMcp(await stack.addAgent('scribe'));
  const input = `${join(stack.home, 'notes.jsonl')}\r\n`;
  expect(
    await stack.cliJson(['connection', 'save-token', 'notes', '--agent', 'scribe'], { input }),
  ).toMatchObject({ ready: true });
  await stack.cliJson(['connection', 'limit', 'notes', 'read_graph', '--agent', 'scribe']);
  expect(await callTool(agent, 'notes__read_graph')).toEqual({ entities: [], relations: [] });
  await expect(callTool(agent, 'notes__delete_entities')).rejects.toThrow('tool_not_allowed');

  expect((await stack.cli(['connection', 'catalogue'])).stdout).toMatch(
    /notes +needs_credential +9 +stdio[^]*github +not mounted/,
  );
  expect((await stack.cli(['connection', 'remove', 'notes'])).stdout).toContain('Removed notes');
  await expect(callTool(agent, 'notes__read_graph')).rejects.toThrow('Unknown tool');
  await agent.close();
});

it('runs nothing for a URL without its scheme, or without the operator token', async () => {
  expect(await stack.cli(['connection', 'add', 'crm', 'crm.test/mcp'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('That is no URL'),
  });
  const env = { UNIFIED_MCP_OPERATOR_TOKEN: 'not-the-one' };
  expect(await stack.cli(['connection', 'add', 'crm', '--', 'true'], { env })).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('operator'),
  });
});
