import type { Role } from '@hubu/contracts/hub';
import { IconInbox, IconUserCircle, type Icon } from '@tabler/icons-react';

export interface Section {
  group: (typeof GROUPS)[number];
  label: string;
  path: string;
  icon: Icon;
  /** Below this role it is left out of the menu, and its address says why. */
  needs?: Role;
}

export const GROUPS = ['Now', 'Money', 'Hub'] as const;

export const SECTIONS: Section[] = [
  { group: 'Now', label: 'Inbox', path: '/inbox', icon: IconInbox },

  { group: 'Hub', label: 'Account', path: '/account', icon: IconUserCircle },
];
