import { Button, Code, Divider, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { callHub, HubError } from '../api/hub';
import { Failure } from '../display/failure';
import { Form } from '../forms/form';
import { Entrance } from './entrance';
import { useNewSession, useSignIn } from './use-sign-in';

interface Props {
  earlierError?: Error | null;
  onSignedIn?: () => void;
}

export function SignInForm({ earlierError, onSignedIn }: Props): ReactNode {
  const signIn = useSignIn();
  const error = signIn.isIdle ? earlierError : signIn.error;

  return (
    <Entrance title="Sign in">
      {error && <Failure title="You are not signed in" error={error} />}
      <PasswordForm onSignedIn={onSignedIn} />
      <Divider label="Or with a one-time link" />
      <Form<'link'>
        onSubmit={({ link = '' }) =>
          signIn.mutate(link.slice(link.indexOf('#') + 1), { onSuccess: onSignedIn })
        }
      >
        <TextInput
          name="link"
          label="Sign-in link"
          description={
            <>
              Run <Code>hubu open</Code> in your own terminal, or paste the link from{' '}
              <Code>hubu open --print</Code>
            </>
          }
          size="md"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          required
          withAsterisk={false}
        />
        <Button type="submit" size="md" variant="default" loading={signIn.isPending}>
          Use the link
        </Button>
      </Form>
    </Entrance>
  );
}

type Fields = Partial<Record<'email' | 'password' | 'hub', string>>;

function PasswordForm({ onSignedIn }: Props): ReactNode {
  const signIn = useNewSession(({ email = '', password = '', hub }: Fields) =>
    callHub('signInWithPassword', { email, password, hub }),
  );
  const { error, variables } = signIn;
  const asksHub = variables?.hub || (error instanceof HubError && error.code === 'hub_ambiguous');
  const field = { size: 'md', required: true, withAsterisk: false };

  return (
    <Form onSubmit={(fields: Fields) => signIn.mutate(fields, { onSuccess: onSignedIn })}>
      {error && <Failure title="You are not signed in" error={error} />}
      <TextInput {...field} name="email" label="Email" type="email" autoComplete="username" />
      <TextInput
        {...field}
        name="password"
        label="Password"
        type="password"
        autoComplete="current-password"
      />
      {asksHub && <TextInput {...field} name="hub" label="Hub" autoCapitalize="off" />}
      <Button type="submit" size="md" loading={signIn.isPending}>
        Sign in
      </Button>
    </Form>
  );
}
