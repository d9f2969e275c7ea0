import { z } from 'zod';

/** Work that has ended, and whose outcome a service has stored but Hubu does not have. */
export const undelivered = z.object({
  waiting: z.int().describe('Hubu is away, or does not take the credential.'),
  unknown_to_hubu: z
    .int()
    .describe("Hubu does not have their claims as this executor's. They are sent for 7 days."),
});
export type Undelivered = z.output<typeof undelivered>;
