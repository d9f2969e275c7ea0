import { z } from 'zod';
import { optional, pageEnd, pageQuery, time, trimmedText } from '../fields';

export const initInput = z.strictObject({
  username: optional(
    z
      .string()
      .trim()
      .regex(
        /^[a-z0-9][a-z0-9-]{1,30}[a-z0-9]$/,
        'must be 3 to 32 of a-z, 0-9 and hyphens, with no hyphen at either end',
      ),
  ).describe('Unique. Sent alone, it selects the owner that already has it.'),
  display_name: optional(trimmedText(256)),
  email: optional(
    trimmedText(254).regex(/^[^\s@]+@[^\s@]+$/, 'must be an address such as name@example.com'),
  ),
});
export type InitInput = z.output<typeof initInput>;

export const selectedUser = z.object({
  user_id: z.string(),
  username: z.string().nullable(),
  display_name: z.string(),
});

export const user = selectedUser.extend({ email: z.string().nullable() });
export type User = z.output<typeof user>;

const listedUser = user.extend({
  status: z.string(),
  current: z.boolean().describe('Whether this request acted as this owner.'),
  created_at: time,
});

export const listUsersInput = z.strictObject(pageQuery);
export const userList = z.object({ users: z.array(listedUser), ...pageEnd });
