import {
  Button,
  Code,
  Container,
  Divider,
  Paper,
  Stack,
  Text,
  TextInput,
  Title,
} from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Failure } from '../display/failure';
import { Brand } from '../shell/brand';
import { useSignIn } from './use-sign-in';

interface Props {
  earlierError?: Error | null;
  onSignedIn?: () => void;
}

export function SignInForm({ earlierError, onSignedIn }: Props): ReactNode {
  const [link, setLink] = useState('');
  const signIn = useSignIn();
  const error = signIn.isIdle ? earlierError : signIn.error;

  return (
    <Container component="main" size={440} pt="12vh" pb="xl">
      <title>Sign in · Hubu</title>
      <Brand />
      <Paper withBorder p="lg" mt="lg">
        <form
          onSubmit={(event) => {
            event.preventDefault();
            signIn.mutate(link.slice(link.indexOf('#') + 1), { onSuccess: onSignedIn });
          }}
        >
          <Stack>
            <Title order={1}>Sign in</Title>
            {error && <Failure title="You are not signed in" error={error} />}
            <Text>
              Run <Code fz="sm">hubu open</Code> in your own terminal. It signs this browser in with
              a one-time link.
            </Text>
            <Divider label="On another device" />
            <TextInput
              label="Sign-in link"
              description={
                <>
                  Paste the link from <Code>hubu open --print</Code>
                </>
              }
              size="md"
              autoComplete="off"
              autoCapitalize="off"
              spellCheck={false}
              required
              withAsterisk={false}
              value={link}
              onChange={(event) => setLink(event.currentTarget.value)}
            />
            <Button type="submit" size="md" loading={signIn.isPending}>
              Sign in
            </Button>
          </Stack>
        </form>
      </Paper>
    </Container>
  );
}
