import { Refusal } from '@hubu/contracts';
import { harmless } from '@hubu/json';
import { parsePolicy, policyToYaml } from '@hubu/policy';
import { Alert, Button, SimpleGrid, Stack } from '@mantine/core';
import { useDeferredValue, useMemo, type ReactNode } from 'react';
import { AgentSelect } from '../agent-names/agent-choice';
import { useHasRole } from '../api/use-me';
import { sentence } from '../display/format';
import { Panel } from '../display/page';
import { Empty } from '../display/queried';
import { useFilters } from '../forms/use-filters';
import { ApplyPolicy } from './apply-policy';
import { Changes } from './changes';
import { Editor } from './editor';
import { Replay } from './replay';
import { usePolicyDraft, type Stored } from './use-policy-draft';

/** The editor, and the steps that put its draft to work. */
export function Workbench({ stored }: { stored?: Stored }): ReactNode {
  const { text, base, isEdited, edit, discard, markApplied } = usePolicyDraft(stored);
  const target = useFilters()('agent');
  const agentId = target.value || undefined;
  const mayApply = useHasRole('admin');
  const checked = useDeferredValue(text);
  const parsed = useMemo(() => parsePolicy(checked), [checked]);
  const draft = parsed instanceof Refusal ? undefined : { policy_yaml: checked, agent_id: agentId };

  return (
    <SimpleGrid cols={{ base: 1, lg: 2 }} spacing="lg" style={{ alignItems: 'start' }}>
      <Panel
        title={mayApply ? 'Draft' : 'Rules'}
        actions={
          isEdited && (
            <Button variant="default" size="compact-xs" onClick={discard}>
              Discard changes
            </Button>
          )
        }
      >
        <Editor
          text={text}
          onChange={mayApply ? edit : undefined}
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
            base={base}
            onApplied={markApplied}
          />
        </Stack>
      )}
    </SimpleGrid>
  );
}
