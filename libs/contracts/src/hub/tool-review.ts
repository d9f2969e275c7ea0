import { z } from 'zod';
import { id, noInput } from '../fields';

const waitingTool = z.object({
  tool: z.string(),
  /** Changes whenever the name comes to mean another request. */
  identity: z.string(),
  /** The upstream's own name for it, or an API's method and path. */
  operation: z.string(),
  /** The priced or switched-off tools that it looks like. Empty if it is only new. */
  resembles: z.array(z.string()),
});
export type WaitingTool = z.output<typeof waitingTool>;

const MAX_ALLOWED_AT_ONCE = 5000;

/** No MCP token may allow a tool, or a model could free a priced one by renaming it. */
export const toolReviewRoutes = {
  listWaitingTools: {
    method: 'GET',
    path: '/api/waiting-tools',
    summary: 'List the tools that may be priced or switched-off ones under a new name. For admins',
    access: 'person',
    input: noInput,
    output: z.object({ tools: z.array(waitingTool) }),
  },
  allowTools: {
    method: 'POST',
    path: '/api/waiting-tools/allow',
    summary: 'Let waiting tools run as they are. For admins',
    access: 'person',
    maxBodyBytes: 1024 * 1024,
    input: z.strictObject({
      tools: z
        .array(z.strictObject({ tool: id, identity: id }))
        .min(1)
        .max(MAX_ALLOWED_AT_ONCE),
    }),
    output: z.object({ allowed: z.array(z.string()) }),
  },
} as const;
