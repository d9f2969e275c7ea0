import {
  REGISTRATION_PROTOCOL,
  type HubuRefusal,
  type IdentityPayload,
  type RegisterAgentInput,
  type RegistrationEnvelope,
  type VersionPayload,
} from '@hubu/contracts/hubu';
import { fingerprint } from '../books/fingerprint';
import { refuse } from '../books/refusals';

/** What `{name, version}` leaves unsaid. Changing `agent_kind` would change who those agents are. */
export const MINIMAL_ENVELOPE = {
  agent_kind: 'agent',
  runtime: { provider: 'unspecified', environment: 'development' },
  hubu_client: { name: 'hubu-api', version: '1' },
} as const;

/** The envelope that a registration sent, once checked, or the one that it stands for. */
export function envelopeOf(
  input: RegisterAgentInput,
  ownerId: string,
): RegistrationEnvelope | HubuRefusal {
  if ('identity' in input) return findFlaw(input, ownerId) ?? input;

  const identity = sealed<IdentityPayload>({
    protocol_version: REGISTRATION_PROTOCOL,
    owner: { type: 'hubu_user', pub_id: ownerId },
    agent_name: input.name,
    agent_kind: MINIMAL_ENVELOPE.agent_kind,
  });
  const version = sealed<VersionPayload>({
    protocol_version: REGISTRATION_PROTOCOL,
    identity_fingerprint: identity.fingerprint,
    version_label: input.version.trim(),
    runtime: MINIMAL_ENVELOPE.runtime,
    hubu_client: MINIMAL_ENVELOPE.hubu_client,
  });
  return { protocol_version: REGISTRATION_PROTOCOL, identity, version };
}

export function sealed<Payload>(payload: Payload): { payload: Payload; fingerprint: string } {
  return { payload, fingerprint: fingerprint(payload) };
}

function findFlaw(envelope: RegistrationEnvelope, ownerId: string): HubuRefusal | undefined {
  const flaw = (field: string, message: string): HubuRefusal =>
    refuse('invalid_request', `${field}: ${message}`, { fields: [field] });

  for (const part of ['identity', 'version'] as const) {
    if (fingerprint(envelope[part].payload) === envelope[part].fingerprint) continue;
    return flaw(
      `${part}.fingerprint`,
      'fingerprint mismatch; hash the payload as compact JSON with its keys sorted at every depth',
    );
  }
  if (envelope.version.payload.identity_fingerprint !== envelope.identity.fingerprint) {
    return flaw('version.payload.identity_fingerprint', 'must equal identity.fingerprint');
  }
  if (envelope.identity.payload.owner.pub_id !== ownerId) {
    return flaw('identity.payload.owner.pub_id', `must be the acting owner, ${ownerId}`);
  }
  return undefined;
}
