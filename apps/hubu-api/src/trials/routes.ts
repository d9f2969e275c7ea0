import { Refusal } from '@hubu/contracts';
import { compilePolicy } from '@hubu/policy';
import type { HandlersFor, Hubu } from '../hubu';
import { readDraft } from '../policies/draft';
import { replayPolicy } from './replay-policy';
import { testPolicy } from './test-policy';

export function trialHandlers(hubu: Hubu): HandlersFor<'testPolicy' | 'replayPolicy'> {
  return {
    async testPolicy({ policy_yaml, ...input }, caller) {
      const draft = policy_yaml === undefined ? undefined : await readDraft({ policy_yaml });
      if (draft instanceof Refusal) return draft;
      return hubu.writer.run(caller, testPolicy(input, draft && compilePolicy(draft.text)));
    },
    replayPolicy: (input, caller) => replayPolicy(hubu, caller, input),
  };
}
