import { randomUUID } from 'node:crypto';
import { unwrap } from '@hubu/client';
import { ACTING_META_KEY } from '@hubu/contracts/engram';
import {
  callTool,
  connectMcp,
  createTestDatabase,
  engines,
  startEngram,
  type TestEngram,
} from '@hubu/testing';

describe.each(engines)('access on %s', (engine) => {
  let engram: TestEngram;
  beforeAll(async () => (engram = await startEngram(await createTestDatabase(engine))));
  afterAll(() => engram.stop());

  const note = (group: string, content = 'text') => ({ group, title: 'Note', content });

  it('gives the same answers whether or not a group out of reach exists', async () => {
    const admin = await engram.join('admin');
    const user = await engram.join('user', { hubId: admin.hubId });
    const write = async (text: string) =>
      (await user.call('engram_write', note('shared', text))).document_id;
    const [first, second] = [await write('merger talks'), await write('merger lunch and a price')];
    const observe = (hidden: string) =>
      Promise.all([
        user.call('engram_search', { query: 'merger talks price' }),
        user.call('engram_list', {}),
        user.call('engram_list_groups', {}),
        user.call('engram_neighbors', { document_id: first }),
        user.call('engram_traverse', { start_id: first, max_depth: 5 }),
        user.refusal('engram_search', { query: 'merger', group: 'board' }),
        user.refusal('engram_search', { query: 'merger', collection: 'deals' }),
        user.refusal('engram_write', note('board')),
        user.refusal('engram_create_group', { group: 'board' }),
        user.refusal('engram_update', {
          document_id: hidden,
          content: 'x',
          expected_commit_sha: '0000000',
        }),
        user.refusal('engram_link', { from_id: first, to_id: hidden, relation: 'r' }),
        user.refusal('engram_unlink', { from_id: first, to_id: hidden, relation: 'r' }),
        user.refusal('engram_traverse', { start_id: hidden }),
        ...(['read', 'history', 'diff', 'restore', 'delete', 'neighbors'] as const).map((tool) =>
          user.refusal(`engram_${tool}`, { document_id: hidden }),
        ),
      ]);
    const before = await observe(randomUUID());

    await admin.call('engram_create_group', { group: 'board' });
    const secret = await admin.call('engram_write', {
      ...note('board', 'merger price price'),
      collection: 'deals',
    });
    await admin.call('engram_link', { from_id: first, to_id: secret.document_id, relation: 'r' });
    await admin.call('engram_link', { from_id: secret.document_id, to_id: second, relation: 'r' });
    const stranger = await engram.join('owner');
    const foreign = await stranger.call('engram_write', note('shared', 'merger talks'));
    expect(await observe(secret.document_id)).toEqual(before);
    expect(await observe(foreign.document_id)).toEqual(before);

    await admin.call('engram_set_access', { group: 'board', member: user.id, access: 'read' });
    const { results } = await user.call('engram_search', { query: 'merger' });
    expect(results.map(({ group }) => group).sort()).toEqual(['board', 'shared', 'shared']);
    expect((await user.refusal('engram_write', note('board'))).error_code).toBe(
      'permission_denied',
    );
    await admin.call('engram_set_access', { group: 'board', member: user.id, access: 'none' });
    expect(await observe(secret.document_id)).toEqual(before);
  });

  it('lets readers only read, and only admins write the start-here document', async () => {
    const user = await engram.join('user');
    const reader = await engram.join('reader', { hubId: user.hubId });
    const { document_id } = await user.call('engram_write', note('shared'));
    expect((await reader.call('engram_read', { document_id })).content).toBe('text');
    for (const refused of [
      reader.refusal('engram_write', note('shared')),
      reader.refusal('engram_delete', { document_id }),
      user.refusal('engram_write', { ...note('shared'), collection: 'Start-Here' }),
    ]) {
      expect((await refused).error_code).toBe('permission_denied');
    }
  });

  it('removes only a group that is empty', async () => {
    const admin = await engram.join('admin');
    await admin.call('engram_create_group', { group: 'old', everyone: 'read' });
    const { document_id } = await admin.call('engram_write', note('old'));
    expect((await admin.refusal('engram_delete_group', { group: 'old' })).error_code).toBe(
      'group_not_empty',
    );
    await admin.call('engram_purge', { document_id });
    await admin.call('engram_delete_group', { group: 'old' });
    expect((await admin.call('engram_list_groups', {})).groups).toMatchObject([
      { group: 'shared' },
    ]);
  });

  it("lets a call lower its token's role, and never raise it", async () => {
    const client = await connectMcp(await engram.join('user'));
    const as = (role: string) => ({ [ACTING_META_KEY]: { role } });
    await expect(callTool(client, 'engram_write', note('shared'), as('reader'))).rejects.toThrow(
      'permission_denied',
    );
    await expect(
      callTool(client, 'engram_create_group', { group: 'g' }, as('owner')),
    ).rejects.toThrow('permission_denied');
    await client.close();
  });

  it("ends a revoked token at once, and a member's token mints nothing", async () => {
    const user = await engram.join('user');
    const minting = await fetch(`${engram.service.url}/v1/tokens`, {
      method: 'POST',
      headers: { authorization: `Bearer ${user.mcp_token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ hub_id: user.hubId, member_id: user.id, name: 'x', role: 'owner' }),
    });
    expect(minting.status).toBe(401);

    const member = { hub_id: user.hubId, member_id: user.id };
    expect(await engram.operator.revokeTokens({ ...member, keep_role: 'user' })).toEqual({
      revoked: 0,
    });
    await unwrap(engram.operator.revokeTokens({ ...member, keep_role: 'reader' }));
    await expect(user.call('engram_list', {})).rejects.toThrow('unauthorized');
  });
});
