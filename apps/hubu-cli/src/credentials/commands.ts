import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';
import { agentOption } from '../frame/options';

const run = lazy(() => import('./actions'));

export function declareCredential(program: Command): void {
  const credential = program
    .command('credential')
    .description("issue and revoke keys to Hubu's HTTP API");
  credential
    .command('create')
    .description('issue a credential, shown once')
    .addOption(
      new Option('--kind <kind>', 'what it may do')
        .choices(['executor', 'agent', 'owner', 'approval', 'reconciliation'])
        .makeOptionMandatory(),
    )
    .option('--name <name>', 'what it is for')
    .option('--person <name>', 'who holds it, as the audit trail will name them')
    .addOption(agentOption('agent: the one that it acts as'))
    .option('--read-only', 'owner: allow only reads')
    .option('--may-spend', 'owner: may also spend from any of its accounts')
    .option('--executor-id <id>', 'executor: serve only scopes that name this executor')
    .option('--all-owners', 'executor: serve every owner')
    .option('--managed', 'executor: give it a 24-hour lease, and take its receipts late')
    .action(run('createCredential'));
  credential
    .command('list')
    .description('list credentials, never their tokens')
    .option('--all', 'include revoked ones')
    .action(run('listCredentials'));
  credential
    .command('rotate')
    .description("replace a credential's token; the old one stops at once")
    .argument('<credential-id>', 'from "hubu credential list"')
    .action(run('rotateCredential'));
  credential
    .command('revoke')
    .description('revoke a credential at once')
    .argument('<credential-id>', 'from "hubu credential list"')
    .action(run('revokeCredential'));
}
