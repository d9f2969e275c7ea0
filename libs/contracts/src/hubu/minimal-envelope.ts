import { REGISTRATION_PROTOCOL } from './protocol';
import type {
  IdentityPayload,
  RegisterByNameInput,
  RegistrationEnvelope,
  VersionPayload,
} from './registration';

/** What `{name, version}` leaves unsaid. Changing `agent_kind` would change who those agents are. */
export const MINIMAL_ENVELOPE = {
  agent_kind: 'agent',
  runtime: { provider: 'unspecified', environment: 'development' },
  hubu_client: { name: 'hubu-api', version: '1' },
} as const;

/** The envelope that `{name, version}` stands for. */
export function minimalEnvelope(
  input: RegisterByNameInput,
  ownerId: string,
  fingerprint: (payload: object) => string,
): RegistrationEnvelope {
  const identity: IdentityPayload = {
    protocol_version: REGISTRATION_PROTOCOL,
    owner: { type: 'hubu_user', pub_id: ownerId },
    agent_name: input.name,
    agent_kind: MINIMAL_ENVELOPE.agent_kind,
  };
  const version: VersionPayload = {
    protocol_version: REGISTRATION_PROTOCOL,
    identity_fingerprint: fingerprint(identity),
    version_label: input.version.trim(),
    runtime: MINIMAL_ENVELOPE.runtime,
    hubu_client: MINIMAL_ENVELOPE.hubu_client,
  };
  return {
    protocol_version: REGISTRATION_PROTOCOL,
    identity: { payload: identity, fingerprint: version.identity_fingerprint },
    version: { payload: version, fingerprint: fingerprint(version) },
  };
}
