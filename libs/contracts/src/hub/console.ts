import { z } from 'zod';
import { noInput } from '../fields';
import { secret } from './members';
import { browserSession, signInLink } from './sign-in';

export const consoleRoutes = {
  createSignInLink: {
    method: 'POST',
    path: '/api/sign-in-links',
    summary: 'Create a link that signs you in to the console, once',
    access: 'person',
    input: z.strictObject({
      /** The page to land on. */
      next: z
        .string()
        .regex(/^(\/[\w-]{1,128}){1,8}$/, 'must be a path in the console, such as /confirm/ID')
        .optional(),
    }),
    output: signInLink,
  },
  openSession: {
    method: 'POST',
    path: '/api/session',
    summary: "Trade a sign-in link's secret for a browser session",
    access: 'public',
    input: z.strictObject({ link_secret: secret }),
    output: browserSession,
  },
  endSession: {
    method: 'POST',
    path: '/api/session/end',
    summary: 'End the session that makes this request, if there is one',
    access: 'public',
    input: noInput,
    output: z.object({}),
  },
  getHealth: {
    method: 'GET',
    path: '/api/health',
    summary: 'Check each service behind the hub now',
    access: 'person',
    input: noInput,
    /** By part: `available`, `degraded`, `unavailable`, `incompatible` or `unconfigured`. */
    output: z.object({ states: z.record(z.string(), z.string()) }),
  },
  callHubu: {
    method: 'POST',
    path: '/api/hubu/:operation',
    summary: 'Call Hubu with your own credential, by the operationId in its OpenAPI document',
    access: 'person',
    input: z.strictObject({
      operation: z.string(),
      input: z.record(z.string(), z.unknown()).default({}),
    }),
    /** Hubu's own answer. Its refusals keep their status and code. */
    output: z.unknown(),
  },
} as const;
