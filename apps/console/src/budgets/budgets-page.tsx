import { Checkbox, Group, Paper, Stack, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Page } from '../display/page';
import { LimitTable } from './limit-table';
import { NewBudget, NewPool } from './new-budget';
import { useLimits } from './use-limits';

export default function BudgetsPage(): ReactNode {
  const [showsEnded, setShowsEnded] = useState(false);
  const [search, setSearch] = useState('');
  const { query, limits } = useLimits(showsEnded ? { all: true } : {});
  const wanted = search.trim().toLowerCase();

  return (
    <Page
      title="Budgets and pools"
      description="A spend must fit its agent's budget and every pool above it."
      actions={
        <>
          <NewPool />
          <NewBudget />
        </>
      }
    >
      <Paper withBorder p="md">
        <Stack gap="sm">
          <Group>
            <TextInput
              type="search"
              aria-label="Search budgets and pools"
              placeholder="Search by name"
              flex="0 1 320px"
              onChange={(event) => setSearch(event.currentTarget.value)}
            />
            <Checkbox
              label="Also ended ones"
              onChange={(event) => setShowsEnded(event.currentTarget.checked)}
            />
          </Group>
          <LimitTable
            key={wanted}
            query={query}
            limits={limits.filter(({ name }) => name.toLowerCase().includes(wanted))}
            empty={wanted ? 'Nothing matches.' : 'There is no budget yet, so nothing can be spent.'}
          />
        </Stack>
      </Paper>
    </Page>
  );
}
