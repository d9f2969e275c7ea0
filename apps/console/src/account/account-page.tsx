import {
  SegmentedControl,
  SimpleGrid,
  Stack,
  useMantineColorScheme,
  type MantineColorScheme,
} from '@mantine/core';
import type { ReactNode } from 'react';
import { useMe } from '../api/use-me';
import { Facts, factsFrom } from '../display/facts';
import { Page, Panel } from '../display/page';
import { Password } from './password';

const SCHEMES = [
  { value: 'auto', label: 'System' },
  { value: 'light', label: 'Light' },
  { value: 'dark', label: 'Dark' },
];

export default function AccountPage(): ReactNode {
  const { data: me } = useMe();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  const facts = {
    Name: me?.member.name,
    Role: me?.role,
    Hub: me?.hub.display_name,
    'MCP endpoint': me?.mcp_url,
  };
  return (
    <Page title="Your account">
      <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg" style={{ alignItems: 'start' }}>
        <Stack gap="lg">
          <Panel title="You">
            <Facts facts={factsFrom(facts)} />
          </Panel>
          <Panel
            title="Appearance"
            description="For this browser."
            actions={
              <SegmentedControl
                aria-label="Colour scheme"
                data={SCHEMES}
                value={colorScheme}
                onChange={(scheme) => setColorScheme(scheme as MantineColorScheme)}
              />
            }
          />
        </Stack>
        <Password />
      </SimpleGrid>
    </Page>
  );
}
