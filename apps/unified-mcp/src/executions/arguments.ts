import { executionIntent } from '@hubu/contracts/gongbu';
import { stringifyJson } from '@hubu/json';
import { MAX_BODY_BYTES } from '@hubu/service';

const { schema_version, target_id, input, input_schema_version } = executionIntent.shape;

/** What to run, described for a model. */
export const intentFields = {
  schema_version: schema_version.describe('Always 2.'),
  target_id: target_id.describe('From gongbu_list_execution_targets.'),
  input: input
    .refine(
      (value) => Buffer.byteLength(stringifyJson(value)) <= MAX_BODY_BYTES,
      `must be at most ${MAX_BODY_BYTES} bytes`,
    )
    .describe(
      'For an image: {"prompt": "…", "image_size": "1k"}, with one of the target\'s image_sizes, ' +
        'and any of its input_options.',
    ),
  input_schema_version: input_schema_version.describe("The target's input_schema_version: 1."),
};
