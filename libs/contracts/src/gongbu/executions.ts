import { CURRENCIES } from '@hubu/money';
import { z } from 'zod';
import { artifact, publicId } from './artifacts';
import { executionIntent } from './quote';

const MAX_WAIT_MS = 60_000;

/**
 * `failed` claimed nothing, so its hold is for the caller to void. `released` claimed, and gave
 * the hold back. `reconciliation_required` keeps the hold until a person has looked.
 */
const executionStatus = z.enum([
  'pending',
  'preflighting',
  'claimed',
  'executing',
  'settling',
  'succeeded',
  'failed',
  'released',
  'reconciliation_required',
]);

const execution = z
  .object({
    schema_version: z.literal([1, 2]),
    execution_id: z.string(),
    spend_auth_token_id: z.string(),
    target_id: z.string(),
    status: executionStatus,
    /** Null while the work runs. */
    outcome: z.enum(['succeeded', 'failed', 'ambiguous']).nullable(),
    failure: z.object({ code: z.string(), message: z.string() }).nullable(),
    authorization: z.object({
      amount: z.object({
        units: z.string(),
        scale: z.literal(6),
        currency: z.enum(CURRENCIES),
        display: z.string(),
      }),
      amount_minor: z.int(),
      currency: z.enum(CURRENCIES),
    }),
    claim_id: z.string().nullable(),
    /** Says so when the work was the sandbox's, which no one bills for. */
    notice: z.string().nullable(),
    artifacts: z.array(artifact),
    created_at: z.string(),
    updated_at: z.string(),
    started_at: z.string().nullable(),
    completed_at: z.string().nullable(),
    timing: z.object({
      execution_total_ms: z.int().nullable(),
      provider_interaction_ms: z.int().nullable(),
      non_provider_ms: z.int().nullable(),
    }),
    provider_transport: z.object({ poll_count: z.int(), artifact_fetch_count: z.int() }),
  })
  .meta({ title: 'Execution' });

export type Execution = z.output<typeof execution>;

const waitMs = z.coerce
  .number<number>()
  .int()
  .min(0)
  .max(MAX_WAIT_MS)
  .default(0)
  .describe('Answer the moment it has an `outcome`, or after this long, whichever is first.');

const evidenceText = z.string().trim().min(1).max(2048);

export const executionRoutes = {
  createExecution: {
    method: 'POST',
    path: '/v2/executions',
    summary: 'Start the one execution that an authorization pays for; a resend gives the same one',
    access: 'account',
    input: executionIntent.extend({
      spend_auth_token_id: z.string().min(1).max(255),
      wait_ms: waitMs,
    }),
    output: execution,
  },
  getExecution: {
    method: 'GET',
    path: '/v1/executions/:execution_id',
    summary: 'Read an execution, or wait for its outcome',
    access: 'account',
    input: z.strictObject({ execution_id: publicId, wait_ms: waitMs }),
    output: execution,
  },
  listArtifacts: {
    method: 'GET',
    path: '/v1/executions/:execution_id/artifacts',
    summary: 'List what an execution made',
    access: 'account',
    input: z.strictObject({ execution_id: publicId }),
    output: z.object({
      schema_version: z.literal(1),
      execution_id: z.string(),
      artifacts: z.array(artifact),
    }),
  },
  reconcileExecution: {
    method: 'POST',
    path: '/v1/executions/:execution_id/reconciliation',
    summary: 'Resolve an execution in doubt: ask the provider again, settle it or release it',
    access: 'operator',
    successStatus: 202,
    input: z.strictObject({
      execution_id: publicId,
      schema_version: z.literal(1),
      /** Chosen by the caller. Resending it repeats nothing. */
      action_id: publicId,
      action: z.enum(['reinspect', 'settle', 'release']),
      evidence: z.strictObject({
        /** Where the provider's own records show it. `settle` and `release` need it. */
        provider_reference: evidenceText.optional(),
        note: evidenceText.optional(),
        /** What `settle` books, as a decimal. Otherwise the reported cost, or else the quote. */
        billed_amount: z.string().trim().max(40).optional(),
      }),
    }),
    output: execution,
  },
  attestRedaction: {
    method: 'GET',
    path: '/v1/executions/:execution_id/redaction-attestation',
    summary: 'Search all that is stored of a FLUX execution for a key or a signed URL',
    access: 'operator',
    input: z.strictObject({ execution_id: publicId }),
    output: z.object({
      schema_version: z.literal(1),
      execution_id: z.string(),
      provider: z.string(),
      status: executionStatus,
      /** True when every check passed. */
      attested: z.boolean(),
      checks: z.array(z.object({ name: z.string(), passed: z.boolean() })),
      scanned: z.object({ records: z.int(), artifacts: z.int(), bytes: z.int() }),
      /** Of the records that were searched. */
      records_sha256: z.string(),
      attested_at: z.string(),
    }),
  },
} as const;
