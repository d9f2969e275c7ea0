import type { HubView, MemberView } from '@hubu/contracts/hub';
import type { Hub, Member } from '../generated';

export function hubView({ id, slug, displayName, ownerUserId }: Hub): HubView {
  return { hub_id: id, slug, display_name: displayName, owner_user_id: ownerUserId };
}

export function memberView({ id, name, email, role }: Member): MemberView {
  return { member_id: id, name, email, role };
}
