import { z } from 'zod';
import { id } from '../fields';
import { role } from '../hub/access';

/**
 * The `_meta` key under which a hub says who makes a call. A member has one Engram token, while
 * their agents' hub tokens have lower roles: this lowers the role for one call, and never raises it.
 */
export const ACTING_META_KEY = 'hubu.dev/acting';

export const acting = z.object({ role, agent_id: id.optional() });

export type Acting = z.output<typeof acting>;
