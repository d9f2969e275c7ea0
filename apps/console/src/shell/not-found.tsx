import type { ReactNode } from 'react';
import { Page } from '../display/page';

export function NotFound(): ReactNode {
  return (
    <Page
      title="There is no such page"
      description="Check that the link is whole."
      parent={{ label: 'Overview', path: '/' }}
    />
  );
}
