import { randomUUID } from 'node:crypto';
import type { Decision, HubuRequest, IssuedCredential } from '@hubu/contracts/hubu';
import type { Engine } from '@hubu/database';
import { createTestDatabase } from '../databases';
import { startService, type ServiceProcess } from '../service-process';
import { TestCaller } from './test-caller';

export interface TestHubu {
  service: ServiceProcess;
  databaseUrl: string;
  /** With both capabilities. */
  installation: TestCaller;
  /** A caller with this bearer, or with none. */
  as(token?: string): TestCaller;
  /** A new owner, with no policy yet. The installation now acts as it. */
  newOwner(): Promise<TestOwner>;
}

/** The built service on an empty database. Tests that share it each take a new owner. */
export async function startHubu(engine: Engine, env: NodeJS.ProcessEnv = {}): Promise<TestHubu> {
  const [auth, approval, reconciliation] = [randomUUID(), randomUUID(), randomUUID()];
  const databaseUrl = await createTestDatabase(engine);
  const service = await startService('hubu-api', {
    HUBU_DATABASE_URL: databaseUrl,
    HUBU_AUTH_TOKEN: auth,
    HUBU_APPROVAL_TOKEN: approval,
    HUBU_RECONCILIATION_TOKEN: reconciliation,
    ...env,
  });
  const installation = new TestCaller(service.url, auth, { approval, reconciliation });
  return {
    service,
    databaseUrl,
    installation,
    as: (token) => new TestCaller(service.url, token),
    async newOwner() {
      const { user_id } = await installation.call('initOwner');
      const issued = await installation.call('createCredential', { kind: 'owner' });
      return new TestOwner(installation, user_id, issued);
    },
  };
}

/** An owner's credential, sent with the installation's capabilities. */
export class TestOwner extends TestCaller {
  readonly credentialId: string;

  constructor(
    installation: TestCaller,
    readonly id: string,
    issued: IssuedCredential,
  ) {
    super(installation.url, issued.token, installation.capabilities);
    this.credentialId = issued.credential_id;
  }

  /** A caller with a new credential of this owner's. */
  async issue(input: HubuRequest<'createCredential'>): Promise<TestCaller> {
    return new TestCaller(this.url, (await this.call('createCredential', input)).token);
  }

  /** A new agent, with its key and a USD budget. */
  async newAgent(amount = '1000.00'): Promise<TestAgent> {
    const name = `agent-${randomUUID()}`;
    const { agent_id, account_id } = await this.call('registerAgent', { name, version: '1' });
    const { budget } = await this.call('createBudget', { agent_id, amount });
    const key = await this.issue({ kind: 'agent', agent_id });
    return new TestAgent(key, agent_id, account_id, budget.budget_id);
  }
}

export class TestAgent extends TestCaller {
  constructor(
    key: TestCaller,
    readonly agent_id: string,
    readonly account_id: string,
    readonly budget_id: string,
  ) {
    super(key.url, key.token);
  }

  /** A new operation for 1.00, unless `changes` says otherwise. */
  spendRequest(changes: Partial<HubuRequest<'authorize'>> = {}): HubuRequest<'authorize'> {
    const { account_id } = this;
    return { operation_key: randomUUID(), account_id, amount: '1.00', reason: 'test', ...changes };
  }

  authorize(changes?: Partial<HubuRequest<'authorize'>>): Promise<Decision> {
    return this.call('authorize', this.spendRequest(changes));
  }
}
