import { z } from 'zod';

const answer = z.string().trim().min(1).max(4000);

export const feedbackInput = z.strictObject({
  trying: answer.describe('What you were trying to do.'),
  happened: answer.describe('What happened instead, or what you would like.'),
  kind: z
    .enum(['bug', 'idea', 'private'])
    .default('bug')
    .describe('Use `private` for billing, account or security matters, which must not be public.'),
  diagnostics: z
    .strictObject({
      operation_handle: z.string().max(4000).optional(),
      error_code: z.string().max(4000).optional(),
    })
    .optional()
    .describe('Copied from the result that went wrong. Anything else is left out.'),
});

export type FeedbackInput = z.output<typeof feedbackInput>;
