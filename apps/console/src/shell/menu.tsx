import { hasRole } from '@hubu/contracts/hub';
import { Button, Group, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { NavLink } from 'react-router';
import { callHub, PROOF_KEY } from '../api/hub';
import { useMe } from '../session/use-me';
import { GROUPS, SECTIONS } from './sections';

export function Menu({ onChosen }: { onChosen(): void }): ReactNode {
  const { data: me } = useMe();
  const signOut = useMutation({
    mutationFn: () => callHub('endSession', {}),
    // Without its proof the cookie opens nothing, so this signs out even if the hub is away.
    onSettled() {
      localStorage.removeItem(PROOF_KEY);
      location.assign('/');
    },
  });
  if (!me) return null;
  const usable = SECTIONS.filter(({ needs = 'reader' }) => hasRole(me.role, needs));

  return (
    <>
      <nav aria-label="Pages">
        {GROUPS.map((group) => (
          <div key={group}>
            {group !== 'Now' && <p>{group}</p>}
            {usable
              .filter((section) => section.group === group)
              .map(({ label, path, icon: Icon }) => (
                <NavLink key={path} to={path} onClick={onChosen}>
                  <Icon size={18} stroke={1.75} aria-hidden />
                  {label}
                </NavLink>
              ))}
          </div>
        ))}
      </nav>
      <Group justify="space-between" wrap="nowrap" gap="xs" px="xs" pt="md">
        <Text size="xs" c="dimmed" truncate>
          <Text span inherit fw={600} display="block" truncate>
            {me.member.name}
          </Text>
          {me.role}
        </Text>
        <Button variant="default" size="xs" flex="none" onClick={() => signOut.mutate()}>
          Sign out
        </Button>
      </Group>
    </>
  );
}
