import { createHash, randomUUID } from 'node:crypto';
import { startStubUpstream, type StubUpstream } from './stub-upstream';

/** An upstream behind OAuth, whose refresh tokens each work once. */
export interface StubAuthority {
  upstream: StubUpstream;
  /** Each client's secret, by its id. */
  clients: Map<string, string>;
  accessTokens: Set<string>;
  refreshTokens: Set<string>;
  refreshes: number;
  tokenLifeSeconds: number;
}

export async function startStubAuthority({
  registers = true,
  publicOrigin = '',
} = {}): Promise<StubAuthority> {
  const upstream = await startStubUpstream();
  const origin = publicOrigin || upstream.origin;
  const url = upstream.url.replace(upstream.origin, origin);
  const authority: StubAuthority = {
    upstream,
    clients: new Map(),
    accessTokens: new Set(),
    refreshTokens: new Set(),
    refreshes: 0,
    tokenLifeSeconds: 3600,
  };
  const metadata = {
    issuer: `${origin}/login`,
    authorization_endpoint: `${origin}/consent`,
    token_endpoint: `${origin}/tokens`,
    registration_endpoint: registers ? `${origin}/clients` : undefined,
    response_types_supported: ['code'],
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: ['client_secret_post'],
  };
  const answers: Record<string, (body: string) => object> = {
    '/.well-known/oauth-protected-resource/mcp': () => ({
      resource: url,
      authorization_servers: [metadata.issuer],
    }),
    '/.well-known/oauth-authorization-server/login': () => metadata,
    '/clients'(body) {
      const client = { client_id: randomUUID(), client_secret: randomUUID() };
      authority.clients.set(client.client_id, client.client_secret);
      return { ...JSON.parse(body), ...client };
    },
    '/tokens': (body) => grant(authority, Object.fromEntries(new URLSearchParams(body))),
  };

  upstream.admits = ({ authorization = '' }) =>
    authority.accessTokens.has(authorization.slice('Bearer '.length));
  upstream.intercept = (request, response, body) => {
    const { pathname, searchParams } = new URL(request.url ?? '', origin);
    const answer = answers[pathname]?.(body);
    if (answer) {
      response
        .writeHead('error' in answer ? 400 : 200, { 'content-type': 'application/json' })
        .end(JSON.stringify(answer));
    } else if (pathname === '/consent') {
      // The code is the challenge, which spares this server a table of codes.
      const {
        state = '',
        code_challenge: code = '',
        redirect_uri,
      } = Object.fromEntries(searchParams);
      response
        .writeHead(302, { location: `${redirect_uri}?${new URLSearchParams({ state, code })}` })
        .end();
    }
    return response.headersSent;
  };
  return authority;
}

function grant(authority: StubAuthority, form: Record<string, string | undefined>): object {
  const {
    client_id = '',
    client_secret = '',
    code,
    code_verifier = '',
    refresh_token,
    resource,
  } = form;
  if (authority.clients.get(client_id) !== client_secret) return { error: 'invalid_client' };
  if (resource !== authority.upstream.url) return { error: 'invalid_target' };
  if (refresh_token) authority.refreshes++;
  const isValid = refresh_token
    ? authority.refreshTokens.delete(refresh_token)
    : code === createHash('sha256').update(code_verifier).digest('base64url');
  if (!isValid) return { error: 'invalid_grant' };

  const tokens = { access_token: randomUUID(), refresh_token: randomUUID() };
  authority.accessTokens.add(tokens.access_token);
  authority.refreshTokens.add(tokens.refresh_token);
  return { ...tokens, token_type: 'bearer', expires_in: authority.tokenLifeSeconds };
}
