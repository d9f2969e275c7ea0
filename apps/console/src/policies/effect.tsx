import type { Effect as Decided } from '@hubu/policy';
import type { ReactNode } from 'react';
import { Status } from '../display/values';

const EFFECTS = {
  allow: { color: 'teal', label: 'Allow' },
  needs_approval: { color: 'yellow', label: 'Ask a person' },
  deny: { color: 'red', label: 'Deny' },
};

export function Effect({ of }: { of: Decided }): ReactNode {
  return <Status color={EFFECTS[of].color}>{EFFECTS[of].label}</Status>;
}
