import {
  CAPABILITY_HEADERS,
  hubuRoutes,
  type Capability,
  type HubuOutput,
  type HubuRequest,
  type HubuRouteName,
} from '@hubu/contracts/hubu';

export type Capabilities = Partial<Record<Capability, string>>;

export interface HubuReply {
  status: number;
  body: Record<string, unknown>;
}

const MAX_PAGES = 1_000;

/** Calls Hubu's routes by name. Unlike the typed client it sends anything, and never retries. */
export class TestCaller {
  constructor(
    readonly url: string,
    readonly token?: string,
    readonly capabilities: Capabilities = {},
  ) {}

  /** The same bearer, with these capabilities and no others. */
  holding(capabilities: Capabilities): TestCaller {
    return new TestCaller(this.url, this.token, capabilities);
  }

  async send(name: HubuRouteName, input: object = {}): Promise<HubuReply> {
    const { method, path } = hubuRoutes[name];
    const given = new Map(Object.entries(input).filter(([, value]) => value !== undefined));
    const url = new URL(this.url);
    url.pathname = path.replace(/:(\w+)/g, (_, key: string) => {
      const value = encodeURIComponent(given.get(key));
      given.delete(key);
      return value;
    });
    if (method === 'GET') url.search = new URLSearchParams([...given]).toString();

    const headers = new Headers({ 'content-type': 'application/json' });
    if (this.token) headers.set('authorization', `Bearer ${this.token}`);
    for (const [capability, token] of Object.entries(this.capabilities)) {
      headers.set(CAPABILITY_HEADERS[capability as Capability], token);
    }
    const body = method === 'GET' ? undefined : JSON.stringify(Object.fromEntries(given));
    const response = await fetch(url, { method, headers, body });
    return { status: response.status, body: JSON.parse(await response.text()) };
  }

  /** Throws unless the answer is a 200 that fits the route's contract. */
  async call<Name extends HubuRouteName>(
    name: Name,
    input?: HubuRequest<Name>,
  ): Promise<HubuOutput<Name>> {
    const { status, body } = await this.send(name, input as object | undefined);
    if (status !== 200) throw new Error(`${name} answered ${status}: ${JSON.stringify(body)}`);
    hubuRoutes[name].output.parse(body);
    return body as HubuOutput<Name>;
  }

  /** `200`, or a refusal such as `409 budget_overlap`. */
  async outcome(name: HubuRouteName, input?: object): Promise<string> {
    const { status, body } = await this.send(name, input);
    return status === 200 ? '200' : `${status} ${body['error_code']}`;
  }

  /** Follows a list's cursors to its end. */
  async pages<Name extends HubuRouteName>(
    name: Name,
    input: HubuRequest<Name> & object,
  ): Promise<HubuOutput<Name>[]> {
    const pages: HubuOutput<Name>[] = [];
    let cursor: string | null | undefined;
    while (cursor !== null) {
      const page = await this.call(name, { ...input, cursor });
      if (pages.push(page) > MAX_PAGES) throw new Error(`${name} has no last page`);
      cursor = (page as { next_cursor: string | null }).next_cursor;
    }
    return pages;
  }
}
