import { atMostOne, optional, rule } from '@hubu/contracts';
import { scopeSelector, spendFields, spendViolation } from '@hubu/contracts/hubu';
import { z } from 'zod';
import { intentFields } from '../executions/arguments';
import { MAX_INLINE_BYTES } from '../executions/delivery';

const spend = z.strictObject({
  ...spendFields,
  account_id: optional(spendFields.account_id).describe(
    'Leave it out, unless your token is bound to no agent.',
  ),
  execution_scope: optional(
    scopeSelector.safeExtend({ schema_version: z.literal([1, 2]).describe('2 to name a model.') }),
  ).describe('Who does and bills the work, in place of merchant.'),
});

export const spendArguments = spend.check(rule(spendViolation));
export type SpendArguments = z.output<typeof spend>;

export const governedArguments = z.strictObject({
  authorization: spend
    .safeExtend({
      merchant: spend.shape.merchant.describe(
        'Leave it out: Gongbu cannot run what is authorized for a bare merchant.',
      ),
    })
    .check(
      rule(
        (sent) =>
          atMostOne(sent, 'amount', 'amount_cents') ??
          atMostOne(sent, 'execution_scope', 'merchant'),
      ),
    )
    .describe("Only reason is needed: the amount and the scope default to the target's own."),
  execution: z.strictObject(intentFields),
  max_inline_artifact_bytes: z
    .int()
    .min(1)
    .max(MAX_INLINE_BYTES)
    .default(MAX_INLINE_BYTES)
    .describe('Images past this many bytes are listed, with a download_url, instead of inlined.'),
});
export type GovernedArguments = z.output<typeof governedArguments>;
