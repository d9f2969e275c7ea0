import { PRODUCT_VERSION, Refusal, validate } from '@hubu/contracts';
import { feedbackGuidance, feedbackInput, prepareFeedback } from '@hubu/feedback';
import { readText } from '../files/read-file';
import type { Cli } from '../frame/cli';
import { usageError } from '../frame/cli-error';
import { typedJson } from '../input/typed-json';

const EXAMPLE = `echo '{"trying": "…", "happened": "…"}' | hubu feedback prepare`;

export function showGuidance({ out }: Cli): void {
  out.json(feedbackGuidance());
  out.note(`Draft a report with: ${EXAMPLE}`);
}

export async function prepareDraft({ out }: Cli): Promise<void> {
  if (process.stdin.isTTY) throw usageError('This command reads JSON from a pipe.', EXAMPLE);
  const input = validate(feedbackInput, typedJson(await readText('-'), 'Standard input'), 'usage');
  if (input instanceof Refusal) throw usageError(input.message, EXAMPLE);
  out.json(prepareFeedback(input, PRODUCT_VERSION));
}
