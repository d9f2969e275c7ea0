import type { ModelApi } from './api';
import { boundInput, responses } from './responses';

/** OpenAI's `/responses/compact`, which shortens a conversation and reports usage as a response. */
export const compact: ModelApi = {
  ...responses,
  name: 'compact',

  /** Its tools are read as input, and none is run. Its answer holds all that a later call needs. */
  bound(body, demand) {
    boundInput(body, demand);
    demand.takesNoCap();
  },
};
