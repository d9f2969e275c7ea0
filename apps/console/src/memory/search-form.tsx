import { harmless } from '@hubu/json';
import { Button, Group, NativeSelect, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { Form } from '../forms/form';
import { useDraft } from '../forms/use-draft';
import { useMemory } from './call-memory';

function choices(names: string[]): { value: string; label: string }[] {
  return [...new Set(['', ...names])].map((value) => ({ value, label: harmless(value) || 'All' }));
}

/** Puts a search in the address, and follows the address when Back or a link changes it. */
export function SearchForm(): ReactNode {
  const [params, setParams] = useSearchParams();
  const [typed, setTyped] = useDraft(params.toString());
  const draft = Object.fromEntries(new URLSearchParams(typed));
  const field = (name: string): object => ({
    name,
    value: draft[name] ?? '',
    onChange: ({ currentTarget }: { currentTarget: { value: string } }) =>
      setTyped(new URLSearchParams({ ...draft, [name]: currentTarget.value }).toString()),
  });
  const groups = useMemory('engram_list_groups', {}).data?.groups ?? [];
  const collections = groups
    .filter(({ group }) => !draft['group'] || group === draft['group'])
    .flatMap((row) => row.collections.map(({ name }) => name));

  return (
    <Form onSubmit={(fields) => setParams(fields as Record<string, string>)}>
      <Group gap="sm" align="flex-end">
        <TextInput type="search" label="Words" flex="4 1 260px" {...field('query')} />
        <NativeSelect
          label="Group"
          flex="1 1 130px"
          data={choices(groups.map(({ group }) => group))}
          {...field('group')}
        />
        <NativeSelect
          label="Collection"
          flex="1 1 130px"
          data={choices(collections)}
          {...field('collection')}
        />
        <Button type="submit">Search</Button>
      </Group>
    </Form>
  );
}
