import { ENGRAM_MCP_PATH, engramRoutes } from '@hubu/contracts/engram';
import { gongbuRoutes } from '@hubu/contracts/gongbu';
import { hubRoutes, MCP_PATH, uploadRoutes } from '@hubu/contracts/hub';
import { hubuRoutes } from '@hubu/contracts/hubu';
import { eventually, stallUpload, startStack, type Stack } from '@hubu/testing';

let stack: Stack;
beforeAll(async () => {
  stack = await startStack({ engram: true, setUp: false });
});
afterAll(() => stack.stop());

test.each([
  ['hubu', hubuRoutes.authorize.path, 401],
  ['gongbu', gongbuRoutes.createExecution.path, 401],
  ['engram', engramRoutes.issueToken.path, 401],
  ['engram', ENGRAM_MCP_PATH, 401],
  ['hub', hubRoutes.callTool.path, 401],
  ['hub', uploadRoutes.importApi.path, 401],
  ['hub', MCP_PATH, 401],
  ['hub', hubRoutes.acceptInvitation.path, 413],
] as const)("%s refuses a stranger's large body at %s unread", async (service, path, status) => {
  const uploads = [{ statedBytes: 1_000_000 }, { sentBytes: 100_000 }].map((size) =>
    stallUpload(stack[service].url + path, 'made-up', size),
  );
  await eventually(() => expect(uploads.map((each) => each.status)).toEqual([status, status]));
  for (const upload of uploads) upload.abandon();
});
