import type { Confirmation } from '@hubu/contracts/hub';
import { harmless } from '@hubu/json';
import { Button, NavLink, Paper, Stack, Text, Title } from '@mantine/core';
import { useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { callHub } from '../api/hub';
import { Failure } from '../display/failure';
import { formatMoney, formatTime } from '../display/format';
import { Loading } from '../display/loading';

export default function InboxPage(): ReactNode {
  return (
    <Stack gap="lg">
      <title>Inbox · Hubu</title>
      <Title order={1}>Waiting for a person</Title>
      <Waiting kind="spend" heading="Spends to approve" whenEmpty="No spend is waiting." />
      <Waiting kind="call" heading="Changes to confirm" whenEmpty="No change is waiting." />
    </Stack>
  );
}

interface Props {
  kind: Confirmation['kind'];
  heading: string;
  whenEmpty: string;
}

function Waiting({ kind, heading, whenEmpty }: Props): ReactNode {
  const list = useInfiniteQuery({
    queryKey: ['confirmations', kind],
    queryFn: ({ pageParam: cursor }) => callHub('listConfirmations', { kind, limit: 20, cursor }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    refetchInterval: 5000,
  });
  const items = list.data?.pages.flatMap((page) => page.confirmations);

  return (
    <Stack component="section" gap="xs">
      <Title order={2} c="dimmed">
        {heading}
      </Title>
      {list.isPending && <Loading />}
      {list.error && (
        <Failure title="These could not be read" error={list.error} retry={list.refetch} />
      )}
      {items && (
        <Paper withBorder p={4}>
          {items.length === 0 && (
            <Text c="dimmed" p="sm">
              {whenEmpty}
            </Text>
          )}
          {items.map((item) => (
            <NavLink
              key={item.id}
              component={Link}
              to={`/confirm/${item.id}`}
              bdrs="sm"
              label={
                <Text span fw={600}>
                  {item.title}
                </Text>
              }
              description={`${harmless(item.asked_by)} · until ${formatTime(item.expires_at)}`}
              rightSection={
                item.amount && (
                  <Text span fw={600}>
                    {formatMoney(item.amount)}
                  </Text>
                )
              }
            />
          ))}
        </Paper>
      )}
      {list.hasNextPage && (
        <Button
          variant="default"
          loading={list.isFetchingNextPage}
          onClick={() => void list.fetchNextPage()}
        >
          Show more
        </Button>
      )}
    </Stack>
  );
}
