import fc from 'fast-check';
import { feedbackInput, prepareFeedback } from '.';

const TRACKER = 'https://tracker.example/new';
const HANDLE = `hubu:public-operation:v1:${'a1'.repeat(16)}`;

function prepare(input: object) {
  const parsed = feedbackInput.parse({ trying: 'Draw a fox', happened: 'It failed', ...input });
  return prepareFeedback(parsed, '1.2.3', TRACKER);
}

it('previews a report with its safe diagnostics, and keeps ordinary prose', () => {
  const happened = `hubu_list_claims_requiring_reconciliation refused my token for ${HANDLE}`;
  const diagnostics = { operation_handle: HANDLE, error_code: 'backend_unavailable' };
  expect(prepare({ happened, diagnostics })).toMatchObject({
    status: 'prepared_not_sent',
    destination: { url: TRACKER, visibility: 'public' },
    title: '[bug] Draw a fox',
    body: expect.stringContaining(happened),
    diagnostics: { ...diagnostics, client_version: '1.2.3' },
    warnings: [],
  });
});

it('gives a private report no public address', () => {
  expect(prepare({ kind: 'private' }).destination).toEqual({ url: null, visibility: 'private' });
});

it.each([
  'see https://files.example/a?sig=hunter2',
  'Authorization: hunter2',
  'sent Bearer hunter2hunter2',
  '{"api_key": "hunter2"}',
  'my password is hunter2',
  'hubu:operation:v1:codex:hunter2',
  '-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----',
])('removes the whole of %j and nothing else', (secret) => {
  const preview = prepare({ trying: `${secret}\r\nafter`, happened: `before\n${secret}` });
  expect(JSON.stringify(preview)).not.toContain('hunter2');
  expect(preview.body).toMatch(/after[^]*before/);
  expect(preview.warnings).toHaveLength(1);
});

it('lets no generated token through, wherever it stands', () => {
  const token = fc
    .uint8Array({ minLength: 32, maxLength: 32 })
    .map((bytes) => `syn_${Buffer.from(bytes).toString('base64url')}`);
  fc.assert(
    fc.property(token, fc.string(), fc.string(), (secret, before, after) => {
      const text = before + secret + after;
      const diagnostics = { operation_handle: secret, error_code: secret };
      const preview = prepare({ trying: text, happened: text, diagnostics });
      expect(JSON.stringify(preview)).not.toContain(secret);
      expect(preview.warnings).toHaveLength(3);
    }),
    { seed: 7 },
  );
});
