import { Paper, Stack } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { callHub } from '../api/hub';
import { Failure } from '../display/failure';
import { Loading } from '../display/loading';
import { Decision } from './decision';
import { Details } from './details';

const OPEN = ['pending', 'running', 'unverified'];

/** The page behind every `confirm_url`. It only reads until a button is pressed. */
export default function ConfirmPage(): ReactNode {
  const { id = '' } = useParams();
  const {
    data: item,
    error,
    refetch,
  } = useQuery({
    queryKey: ['confirmation', id],
    queryFn: () => callHub('getConfirmation', { id }),
    refetchInterval: ({ state }) => OPEN.includes(state.data?.status ?? '') && 3000,
  });

  return (
    <Stack maw={720}>
      <title>{`${item?.title ?? 'Confirm'} · Hubu`}</title>
      {error && (
        <Failure
          title={item ? 'This may be out of date' : 'This request could not be shown'}
          error={error}
          retry={refetch}
        />
      )}
      {!item && !error && <Loading />}
      {item && (
        <Paper withBorder p={{ base: 'md', xs: 'xl' }}>
          <Stack gap="lg">
            <Details item={item} />
            <Decision item={item} />
          </Stack>
        </Paper>
      )}
    </Stack>
  );
}
