import type { IncomingMessage } from 'node:http';
import { Refusal } from '@hubu/contracts';
import type { EngramAccess } from '@hubu/contracts/engram';
import type { Reader } from '@hubu/database';
import { bearerToken, hashToken, isSameSecret } from '@hubu/service';
import { tables, type Token } from '../generated';
import { INSTALLATION_ID } from '../writer';

export async function authenticateMember(
  reader: Reader,
  request: IncomingMessage,
): Promise<Token | Refusal> {
  const bearer = bearerToken(request);
  const [token] = bearer ? await reader.find(tables.token, ['hash'], [[hashToken(bearer)]]) : [];
  return token ?? new Refusal('unauthorized', "send a member's Engram token as the bearer");
}

/** Gives the token for a member's route, and nothing for the others. */
export async function authenticate(
  { reader, operatorToken }: { reader: Reader; operatorToken: string },
  access: EngramAccess,
  request: IncomingMessage,
): Promise<Token | Refusal | undefined> {
  if (access === 'public') return undefined;
  if (access === 'member') return authenticateMember(reader, request);

  const bearer = bearerToken(request) ?? '';
  if (isSameSecret(bearer, operatorToken)) return undefined;
  if (access === 'issuer') {
    const [installation] = await reader.find(tables.installation, ['id'], [[INSTALLATION_ID]]);
    if (installation?.hubBearerHash === hashToken(bearer)) return undefined;
  }
  return new Refusal('unauthorized', "send the operator's bearer token");
}
