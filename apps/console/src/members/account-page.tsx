import { Alert, Button, Paper, Stack, TextInput, Title } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { callHub } from '../api/hub';
import { Failure } from '../display/failure';
import { Form } from '../display/form';
import { useMe } from '../session/use-me';
import { NewPassword } from './new-password';

type Fields = Partial<Record<'email' | 'password', string>>;

export default function AccountPage(): ReactNode {
  const me = useMe();
  const known = me.data?.member.email;
  const save = useMutation({
    mutationFn: ({ email, password = '' }: Fields) => callHub('setPassword', { email, password }),
    onSuccess: () => me.refetch(),
  });

  return (
    <Stack maw={440}>
      <title>Account · Hubu</title>
      <Title order={1}>Your account</Title>
      <Paper withBorder p="lg">
        <Form onSubmit={(fields: Fields) => save.mutate(fields)}>
          {save.error && <Failure title="The password was not set" error={save.error} />}
          {save.isSuccess && (
            <Alert color="green" title="Password set">
              Your other browser sessions have ended.
            </Alert>
          )}
          <TextInput
            name="email"
            label="Email"
            description={
              known ? undefined : 'You will sign in with it. It cannot be changed later.'
            }
            type="email"
            autoComplete="username"
            defaultValue={known ?? ''}
            readOnly={Boolean(known)}
            size="md"
            required
            withAsterisk={false}
          />
          <NewPassword />
          <Button type="submit" size="md" loading={save.isPending}>
            Set password
          </Button>
        </Form>
      </Paper>
    </Stack>
  );
}
