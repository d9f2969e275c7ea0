import type { SpendClass } from '@hubu/contracts/hubu';
import { exportParts } from '@hubu/workflows';
import { Group, NativeSelect, Progress, Text, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { hubu } from '../api/hubu';
import { saveFile } from '../api/save-file';
import { ActionDialog } from '../display/action-dialog';
import { counted, TIME_ZONE } from '../display/format';
import { timesOf, type Days } from './days';

type Fields = Days & Partial<Record<'format' | 'class', string>>;

const FORMATS = [
  { value: 'csv', label: 'CSV' },
  { value: 'jsonl', label: 'JSON Lines' },
];
const CLASSES = [
  { value: '', label: 'All' },
  { value: 'real', label: 'Only what providers bill' },
];

export function ExportLedger({ days }: { days: Days }): ReactNode {
  const [progress, setProgress] = useState<number>();

  async function save(fields: Fields): Promise<{ name: string; rows: number }> {
    const format = fields.format === 'jsonl' ? 'jsonl' : 'csv';
    const { from = new Date(0).toISOString(), before } = timesOf(fields);
    const query = {
      format,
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
      <Text size="sm">The file has every agent's postings. Leave the days empty for all time.</Text>
      <Group grow>
        <TextInput type="date" name="first" label="First day" defaultValue={days.first} />
        <TextInput type="date" name="last" label="Last day" defaultValue={days.last} />
      </Group>
      <Group grow>
        <NativeSelect name="format" label="Format" data={FORMATS} />
        <NativeSelect name="class" label="Spend" data={CLASSES} />
      </Group>
      {progress !== undefined && <Progress value={progress * 100} aria-label="Exported" />}
    </ActionDialog>
  );
}
