import type { VersionView } from '@hubu/contracts/engram';
import { harmless } from '@hubu/json';
import type { ReactNode } from 'react';
import { AgentLink } from '../agent-names/agent-choice';
import { Aside } from '../display/aside';

export function Author({ author: { name, agent_id } }: VersionView): ReactNode {
  if (!agent_id) return harmless(name);
  return (
    <>
      <AgentLink id={agent_id} />
      <Aside>Agent of {harmless(name)}</Aside>
    </>
  );
}
