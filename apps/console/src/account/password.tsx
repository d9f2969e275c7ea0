import { Alert, Button, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { callHub } from '../api/hub';
import { useMe } from '../api/use-me';
import { Failure } from '../display/failure';
import { Panel } from '../display/page';
import { Form } from '../forms/form';
import { NewPassword } from '../forms/new-password';

type Fields = Partial<Record<'email' | 'password', string>>;

export function Password(): ReactNode {
  const me = useMe();
  const known = me.data?.member.email;
  const save = useMutation({
    mutationFn: ({ email, password = '' }: Fields) => callHub('setPassword', { email, password }),
    onSuccess: () => me.refetch(),
  });

  return (
    <Panel
      title="Password"
      description="It lets you sign in without a link, such as on your phone."
    >
      <Form onSubmit={(fields: Fields) => save.mutate(fields)}>
        {save.error && <Failure title="The password was not set" error={save.error} />}
        {save.isSuccess && (
          <Alert color="teal" title="Password set">
            Your other browser sessions have ended.
          </Alert>
        )}
        <TextInput
          name="email"
          label="Email"
          description={known ? undefined : 'You will sign in with it. It cannot be changed later.'}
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
    </Panel>
  );
}
