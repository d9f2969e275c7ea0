import type { Command } from 'commander';
import { declareAgent } from './agents/commands';
import { declareArtifact } from './artifacts/commands';
import { declareAudit } from './audit/commands';
import { declareBackups } from './backups/commands';
import { declareBudget } from './budgets/commands';
import { declareConnect } from './connect/commands';
import { declareConnection } from './connections/commands';
import { declareCredential } from './credentials/commands';
import { declareDemo } from './demo/commands';
import { declareDoctor } from './doctor/commands';
import { declareEnv } from './env/commands';
import { declareExecution } from './executions/commands';
import { declareReport } from './finance/commands';
import { createRootCommand } from './frame/root-command';
import { declareFreeze } from './freezes/commands';
import { declareGates } from './gates/commands';
import { declareGovernance } from './governance/commands';
import { declareGroup } from './groups/commands';
import { declareHub } from './hubs/commands';
import { declareLedger } from './ledger/commands';
import { declareLogin } from './login/commands';
import { declareMember } from './members/commands';
import { declareMemory } from './memory/commands';
import { declarePolicy } from './policies/commands';
import { declarePool } from './pools/commands';
import { declarePrice } from './prices/commands';
import { declareProvider } from './providers/commands';
import { declareRegister } from './register/commands';
import { declareScope } from './scopes/commands';
import { declareInit } from './setup/commands';
import { declareSpend } from './spend/commands';
import { declareStack } from './stack/commands';
import { declareSupport } from './support/commands';
import { declareToken } from './tokens/commands';
import { declareTool } from './tools/commands';
import { declareUser } from './users/commands';
import { declareWatch } from './watch/commands';
import { declareWebhook } from './webhooks/commands';

/**
 * Every `commands.ts` is loaded at each start, so it imports no package but commander. The order
 * here is the order in `hubu --help`.
 */
const groups: Record<string, ((program: Command) => void)[]> = {
  'Run the stack:': [declareStack, declareInit, declareDemo, declareDoctor, declareBackups],
  'Agents and access:': [
    declareAgent,
    declareConnect,
    declareEnv,
    declareToken,
    declareCredential,
    declareRegister,
    declareUser,
  ],
  'Decide what waits for you:': [declareGates],
  'Hubs and their people:': [
    declareLogin,
    declareHub,
    declareMember,
    declareGroup,
    declareConnection,
    declareTool,
    declareAudit,
  ],
  'Rules and money:': [
    declarePolicy,
    declareBudget,
    declarePool,
    declareFreeze,
    declareWebhook,
    declareSpend,
    declareScope,
  ],
  'History:': [declareWatch, declareReport, declareLedger, declareGovernance],
  'Providers and artifacts:': [declareProvider, declarePrice, declareExecution, declareArtifact],
  'Memory:': [declareMemory],
  'Support:': [declareSupport],
};

export function createProgram(): Command {
  const program = createRootCommand();
  for (const [heading, declarations] of Object.entries(groups)) {
    program.commandsGroup(heading);
    for (const declare of declarations) declare(program);
  }
  return program.helpCommand(true);
}
