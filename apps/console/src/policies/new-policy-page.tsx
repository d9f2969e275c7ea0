import type { ReactNode } from 'react';
import { Page } from '../display/page';
import { Workbench } from './workbench';

export default function NewPolicyPage(): ReactNode {
  return (
    <Page title="New policy" parent={{ label: 'Policies', path: '/policies' }}>
      <Workbench />
    </Page>
  );
}
