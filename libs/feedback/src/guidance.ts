import { z } from 'zod';
import { destinationsAt, SCHEMA_VERSION } from './destinations';
import { feedbackInput } from './input';

/** How to write feedback and where it goes. `trackerUrl` is where public reports are filed. */
export function feedbackGuidance(trackerUrl?: string): object {
  return {
    schema_version: SCHEMA_VERSION,
    required_prompts: ['What were you trying to do?', 'What happened instead?'],
    input_schema: z.toJSONSchema(feedbackInput, { io: 'input' }),
    destinations: destinationsAt(trackerUrl),
    guidance:
      'Prepare a preview and show it to the user. Nothing is ever sent: the user decides ' +
      'whether to file it. Leave out credentials, prompts, logs and provider responses.',
  };
}
