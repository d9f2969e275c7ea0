import {
  UnauthorizedError,
  type OAuthClientProvider,
} from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type {
  OAuthClientInformationMixed,
  OAuthClientMetadata,
  OAuthTokens,
} from '@modelcontextprotocol/sdk/shared/auth.js';

/** The official client with no token. The SDK runs the whole OAuth flow; this keeps its state. */
export class OauthMcpClient implements OAuthClientProvider {
  readonly clientMetadata: OAuthClientMetadata;
  registration?: OAuthClientInformationMixed;
  issued?: OAuthTokens;
  private verifier = '';
  private authorizationUrl = '';

  constructor(
    private readonly endpoint: string,
    readonly redirectUrl: string,
    metadata: Partial<OAuthClientMetadata> = {},
  ) {
    this.clientMetadata = {
      client_name: 'Test client',
      redirect_uris: [redirectUrl],
      token_endpoint_auth_method: 'none',
      ...metadata,
    };
  }

  /** Tries to connect, and gives the address at which the SDK would open a browser. */
  async begin(): Promise<string> {
    await this.connect().catch((error: unknown) => {
      if (!(error instanceof UnauthorizedError)) throw error;
    });
    return this.authorizationUrl;
  }

  /** Takes the address to which the browser was sent back. */
  async finish(callback: string): Promise<Client> {
    await this.transport().finishAuth(new URL(callback).searchParams.get('code') ?? '');
    return this.connect();
  }

  state = (): string => 'a state & more';
  clientInformation = (): OAuthClientInformationMixed | undefined => this.registration;
  saveClientInformation = (given: OAuthClientInformationMixed): void =>
    void (this.registration = given);
  tokens = (): OAuthTokens | undefined => this.issued;
  saveTokens = (given: OAuthTokens): void => void (this.issued = given);
  codeVerifier = (): string => this.verifier;
  saveCodeVerifier = (given: string): void => void (this.verifier = given);
  redirectToAuthorization = (url: URL): void => void (this.authorizationUrl = url.href);

  private async connect(): Promise<Client> {
    const client = new Client({ name: 'hubu-tests', version: '1.0.0' });
    await client.connect(this.transport());
    return client;
  }

  private transport(): StreamableHTTPClientTransport {
    return new StreamableHTTPClientTransport(new URL(this.endpoint), { authProvider: this });
  }
}
