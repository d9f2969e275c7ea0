import { Alert, Button, Paper, Stack, Text, TextInput, Title } from '@mantine/core';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { InvitationView } from '@hubu/contracts/hub';
import { administer } from '../api/tools';
import { Facts } from '../display/facts';
import { Failure } from '../display/failure';
import { Loading } from '../display/loading';

/** Where an admin gets the link of an invitation that a model made, and was not shown. */
export default function InvitationPage(): ReactNode {
  const { id } = useParams();
  const { data, error, refetch } = useQuery({
    queryKey: ['invitation-to-send', id],
    async queryFn() {
      const { invitations } = await administer('synapse_list_invitations');
      const { groups } = await administer('synapse_list_groups');
      const invitation = invitations.find(({ invitation_id }) => invitation_id === id);
      return { invitation, granted: groups.find(({ group }) => group === invitation?.group)?.role };
    },
  });

  if (error) return <Failure title="The invitation could not load" error={error} retry={refetch} />;
  if (!data) return <Loading />;
  return (
    <Stack maw={720}>
      <title>Invitation · Hubu</title>
      <Title order={1}>Send an invitation</Title>
      {data.invitation ? (
        <Sending invitation={data.invitation} granted={data.granted} />
      ) : (
        <Alert color="gray">This invitation has been accepted, was withdrawn or has expired.</Alert>
      )}
    </Stack>
  );
}

function Sending({
  invitation,
  granted,
}: {
  invitation: InvitationView;
  granted?: string | null;
}): ReactNode {
  const { email, role, group, invited_by } = invitation;
  const reveal = useMutation({
    mutationFn: () =>
      administer('synapse__invite_member', { email, role, group: group ?? undefined }),
  });
  const facts = [
    { label: 'Email', text: email },
    { label: 'Role', text: role },
    ...(group ? [{ label: 'Group', text: `${group}, which grants ${granted ?? 'no role'}` }] : []),
    { label: 'Invited by', text: invited_by },
  ];

  return (
    <Paper withBorder p="lg">
      <Stack>
        <Facts facts={facts} />
        <Text>
          Whoever opens the link joins as this person, and an admin can approve spending. Send it
          only to someone you know, and never paste it to an agent.
        </Text>
        {reveal.error && <Failure title="There is no link to show" error={reveal.error} />}
        {reveal.data ? (
          <TextInput
            label="One-time link"
            value={reveal.data.link}
            readOnly
            onFocus={(event) => event.currentTarget.select()}
          />
        ) : (
          <Button size="md" loading={reveal.isPending} onClick={() => reveal.mutate()}>
            Show the link
          </Button>
        )}
      </Stack>
    </Paper>
  );
}
