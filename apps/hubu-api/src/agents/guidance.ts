import {
  identityPayload,
  MINIMAL_ENVELOPE,
  REGISTRATION_PROTOCOL,
  versionPayload,
  type RegistrationGuidance,
} from '@hubu/contracts/hubu';
import type { z } from 'zod';

export const REGISTRATION_GUIDANCE: RegistrationGuidance = {
  protocol_version: REGISTRATION_PROTOCOL,
  fingerprint: {
    algorithm: 'sha256',
    encoding: 'hex',
    prefix: 'sha256:',
    canonicalization: 'canonical_json_v1',
  },
  signature_policy: 'not_supported',
  human_inputs: [
    { name: 'agent_name', required: true, prompt: 'What should this agent be called?' },
    { name: 'version_label', required: true, prompt: 'Which version of the agent is this?' },
  ],
  client_filled: {
    owner: 'type is "hubu_user", and pub_id is the user_id from GET /user.',
    agent_kind: 'Any text. It is part of the identity, so keep it the same.',
    runtime: 'Where the agent runs; environment is production, staging or development.',
    hubu_client: 'The name and version of the program that registers.',
    fingerprints:
      'Hash each payload as compact UTF-8 JSON, with keys sorted bytewise at every depth.',
    defaults: MINIMAL_ENVELOPE,
    short_form: 'Posting {name, version} stands for an envelope with these defaults.',
  },
  identity_payload: fieldsOf(identityPayload),
  version_payload: fieldsOf(versionPayload),
  review_fields: ['display_name', 'description'],
  identity_resolution: {
    created: 'The identity is new, and now has an agent and an account.',
    reused: 'The identity is known. Its agent and account are reused, with a new session.',
    alias: 'The identity is one that a renamed agent had. It resolves, with a warning.',
  },
  rename: {
    route: 'POST /agents/rename',
    requires: "An owner's credential and the approval capability.",
    effect: 'The fingerprint changes. Ids, budgets, policy and history stay.',
    former_names: 'They stay reserved for the agent that had them.',
  },
};

function fieldsOf(schema: z.ZodObject): { required: string[]; optional: string[] } {
  const names = Object.keys(schema.shape);
  const optional = names.filter((name) => schema.shape[name].safeParse(undefined).success);
  return { required: names.filter((name) => !optional.includes(name)), optional };
}
