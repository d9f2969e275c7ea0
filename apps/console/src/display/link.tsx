import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';

export function To({
  path,
  ...link
}: {
  path: string;
  target?: '_blank';
  children: ReactNode;
}): ReactNode {
  return <Anchor component={Link} to={path} inherit {...link} />;
}
