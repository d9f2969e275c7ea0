import { Option, type Command } from 'commander';
import { lazy } from '../frame/lazy';
import { agentOption, wholeNumber, withSpendFacts } from '../frame/options';

const run = lazy(() => import('./actions'));
const runTrial = lazy(() => import('./trials'));
const runOffline = lazy(() => import('./policy-file'));

function withFile(command: Command): Command {
  return command
    .argument('[file]', 'the YAML file, or - for standard input')
    .option('--path <file>', 'the same as [file]');
}

export function declarePolicy(program: Command): void {
  const policy = program.command('policy').description('write, apply and inspect spending rules');
  policy
    .command('new-template')
    .description('write a commented policy file to start from')
    .option('--path <file>', 'where to write it', 'policy.yaml')
    .option('--force', 'replace the file if it exists')
    .action(runOffline('writeTemplate'));
  withFile(policy.command('validate'))
    .description('check a policy file, without a running Hubu')

    .action(runOffline('validatePolicy'));
  withFile(policy.command('apply'))
    .alias('add')
    .description("store a policy and make it your default, or one agent's")

    .option('--key <key>', "which stored policy this revises (default: the file's id)")
    .option('--name <name>', 'the name to show')
    .addOption(agentOption('replace the default policy for this agent alone'))
    .option('--expected-revision <number>', 'refuse unless this is the latest', wholeNumber(1))
    .option('--expected-hash <hash>', 'refuse unless this is the latest payload hash')
    .action(run('applyPolicy'));
  policy
    .command('unassign')
    .description('put an agent back under your default policy')
    .addOption(agentOption('the agent').makeOptionMandatory())
    .action(run('unassignPolicy'));
  policy
    .command('list')
    .description('list policies and where they apply')
    .action(run('listPolicies'));

  const read = (name: string, description: string): Command =>
    policy
      .command(name)
      .description(description)
      .addOption(
        new Option('--policy-id <id>', 'this policy (default: your default one)').conflicts(
          'agentId',
        ),
      )
      .addOption(agentOption('the policy that governs this agent'));
  read('show', 'show a policy and its rules').action(run('showPolicy'));
  read('export', 'print a policy as YAML that "apply" takes').action(run('exportPolicy'));
  read('history', "show a policy's revisions and assignments").action(run('showPolicyHistory'));
  read('diff', 'compare two revisions of a policy')
    .requiredOption('--from-revision <number>', 'the earlier revision', wholeNumber(1))
    .option('--to-revision <number>', 'the later one (default: the latest)', wholeNumber(1))
    .action(run('diffPolicy'));
  declareTrials(policy);
}

function declareTrials(policy: Command): void {
  withSpendFacts(
    withFile(policy.command('test'))
      .description('explain how a draft, or the policy in force, decides a made-up request')
      .option('--model-call <provider/model>', 'a call through Gongbu, in place of a scope')
      .option('--provisional-price', 'with --model-call: its price is not known')
      .addOption(agentOption('ask as this agent, under its policy and budgets')),
  ).action(runTrial('testPolicy'));
  withFile(policy.command('replay'))
    .description('show which past requests a draft would have decided differently')
    .option('--since <time>', 'such as 12h, 30d, 4w or a date', '30d')
    .addOption(agentOption('only this agent'))
    .option('--limit <count>', 'how many of them to list', wholeNumber(0, 100_000), 20)
    .action(runTrial('replayPolicy'));
}
