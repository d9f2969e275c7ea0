import type { SpendClass } from '@hubu/contracts/hubu';
import { exportParts } from '@hubu/workflows';
import { Group, NativeSelect, Progress, Text, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { AgentSelect } from '../agent-names/agent-choice';
import { hubu } from '../api/hubu';
import { saveFile } from '../api/save-file';
import { counted, TIME_ZONE } from '../display/format';
import { ActionDialog } from '../forms/action-dialog';
import { timesOf, type Days } from '../forms/days';

type Fields = Days & Partial<Record<'format' | 'class' | 'agent_id', string>>;

const FORMATS = [
  { value: 'csv', label: 'CSV' },
  { value: 'jsonl', label: 'JSON Lines' },
];
const CLASSES = [
  { value: '', label: 'All' },
  { value: 'real', label: 'Only what providers bill' },
];

export function ExportLedger({ days, agentId }: { days: Days; agentId: string }): ReactNode {
  const [progress, setProgress] = useState<number>();

  async function save(fields: Fields): Promise<{ name: string; rows: number }> {
    const format = fields.format === 'jsonl' ? 'jsonl' : 'csv';
    const { from = new Date(0).toISOString(), before } = timesOf(fields);
    const query = {
      format,
      agent_id: fields.agent_id,
      class: fields.class as SpendClass | undefined,
      from,
      before,
      timezone: TIME_ZONE,
    } as const;
    // A browser keeps blobs outside the page's memory, and on disk when they are large.
    const parts: Blob[] = [];
    let rows = 0;
    try {
      for await (const part of exportParts(hubu, query)) {
        parts.push(new Blob([part.text]));
        rows += part.rows;
        setProgress(part.progress);
      }
    } finally {
      setProgress(undefined);
    }
    const name = `ledger.${format}`;
    saveFile(name, parts);
    return { name, rows };
  }

  return (
    <ActionDialog
      label="Export"
      title="Export the ledger"
      needs="reader"
      button={{ variant: 'default' }}
      run={save}
      done={({ name, rows }) => (
        <Text>
          Saved {counted(rows, 'posting')} as {name}.
        </Text>
      )}
    >
      <AgentSelect name="agent_id" none="All agents" defaultValue={agentId} />
      <Group grow>
        <TextInput
          type="date"
          name="first"
          label="First day"
          description="From the start, if empty."
          defaultValue={days.first}
        />
        <TextInput
          type="date"
          name="last"
          label="Last day"
          description="Until now, if empty."
          defaultValue={days.last}
        />
      </Group>
      <Group grow>
        <NativeSelect name="format" label="Format" data={FORMATS} />
        <NativeSelect name="class" label="Spend" data={CLASSES} />
      </Group>
      {progress !== undefined && <Progress value={progress * 100} aria-label="Exported" />}
    </ActionDialog>
  );
}
