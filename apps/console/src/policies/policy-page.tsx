import { Refusal } from '@hubu/contracts';
import type { HubuOutput } from '@hubu/contracts/hubu';
import { harmless } from '@hubu/json';
import { parsePolicy, POLICY_TEMPLATE, policyToYaml } from '@hubu/policy';
import { Alert, SimpleGrid, Stack } from '@mantine/core';
import { useDeferredValue, useMemo, useState, type ReactNode } from 'react';
import { useParams } from 'react-router';
import { AgentSelect } from '../agents/agent-choice';
import { useHubu } from '../api/hubu';
import { sentence } from '../display/format';
import { Page, Panel } from '../display/page';
import { Empty, Queried } from '../display/queried';
import { useFilters } from '../display/use-filters';
import { useHasRole } from '../session/use-me';
import { ApplyPolicy } from './apply-policy';
import { Changes } from './changes';
import { Editor } from './editor';
import { Replay } from './replay';

type Stored = HubuOutput<'exportPolicy'>;

/** The template's first line tells how to use it from a terminal. */
const NEW_POLICY = POLICY_TEMPLATE.slice(POLICY_TEMPLATE.indexOf('\n') + 1);

export default function PolicyPage(): ReactNode {
  const { id } = useParams();
  const query = useHubu('exportPolicy', { policy_id: id }, { enabled: id !== undefined });
  return (
    <Page
      title={
        query.data ? `Policy ${harmless(query.data.display_name)}` : id ? 'Policy' : 'New policy'
      }
      description={query.data && `Revision ${query.data.revision}`}
      parent={{ label: 'Policies', path: '/policies' }}
    >
      {id ? <Queried query={query}>{(stored) => <Draft stored={stored} />}</Queried> : <Draft />}
    </Page>
  );
}

function Draft({ stored }: { stored?: Stored }): ReactNode {
  const [text, setText] = useState(stored?.policy_yaml ?? NEW_POLICY);
  const target = useFilters()('agent');
  const agentId = target.value || undefined;
  const mayApply = useHasRole('admin');
  const checked = useDeferredValue(text);
  const parsed = useMemo(() => parsePolicy(checked), [checked]);
  const draft = parsed instanceof Refusal ? undefined : { policy_yaml: checked, agent_id: agentId };

  return (
    <SimpleGrid cols={{ base: 1, lg: 2 }} spacing="lg" style={{ alignItems: 'start' }}>
      <Panel title={mayApply ? 'Draft' : 'Rules'}>
        <Editor
          text={text}
          onChange={mayApply ? setText : undefined}
          mistake={parsed instanceof Refusal ? parsed : undefined}
        />
        {!(parsed instanceof Refusal) &&
          parsed.warnings.map((warning) => (
            <Alert key={warning} color="yellow">
              {sentence(harmless(warning))}
            </Alert>
          ))}
      </Panel>
      {mayApply && (
        <Stack gap="lg" miw={0}>
          <Panel title="1. See what changes">
            <AgentSelect label="Apply to" none="All agents without their own" {...target} />
            {parsed instanceof Refusal ? (
              <Empty>Correct the draft to compare it.</Empty>
            ) : (
              <Changes agentId={agentId} draft={policyToYaml(parsed.policy)} />
            )}
          </Panel>
          <Replay draft={draft} />
          <ApplyPolicy
            id={parsed instanceof Refusal ? '' : parsed.policy.id}
            draft={draft}
            stored={stored}
          />
        </Stack>
      )}
    </SimpleGrid>
  );
}
