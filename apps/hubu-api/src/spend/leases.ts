import { readFileSync } from 'node:fs';
import { Refusal, validate } from '@hubu/contracts';
import type { LeaseConfig } from '@hubu/contracts/hubu';
import { StartError } from '@hubu/service';
import { parse } from 'yaml';
import { z } from 'zod';

export const MAX_TTL_SECONDS = 366 * 86_400;

/** An approved hold waits this long for its agent, and our own executors' claims last as long. */
export const DAY_SECONDS = 86_400;

const ttlSeconds = z
  .string()
  .regex(/^\d+$/, 'must be a whole number of seconds')
  .transform(Number)
  .pipe(z.int().min(1).max(MAX_TTL_SECONDS));

const leaseConfig = z
  .strictObject({
    authorization_ttl_seconds: ttlSeconds.default(300),
    default_lease_profile: z.string().default('default'),
    lease_profiles: z
      .record(z.string().min(1), z.strictObject({ claim_ttl_seconds: ttlSeconds }))
      .default({ default: { claim_ttl_seconds: 900 } }),
  })
  .refine((config) => Object.hasOwn(config.lease_profiles, config.default_lease_profile), {
    path: ['default_lease_profile'],
    message: 'must be spelled exactly as one of lease_profiles; left out, it is "default"',
  });

export function readLeaseConfig(path: string | undefined): LeaseConfig {
  const fail = (problem: string): never => {
    throw new StartError(`Fix ${path}, which HUBU_LEASE_CONFIG names. ${problem}`);
  };
  let written: unknown = {};
  try {
    if (path) written = readYaml(path);
  } catch (error) {
    fail((error as Error).message);
  }
  if (written === null) fail('It is empty: write its settings, or unset the variable.');
  const config = validate(leaseConfig, written, 'invalid_request');
  return config instanceof Refusal ? fail(config.message) : config;
}

/** Takes old line endings and the no-break spaces of a web page. Every value is read as text. */
function readYaml(path: string): unknown {
  const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  return parse(text.replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' '), { schema: 'failsafe' });
}

/** A profile may have left the file since the hold was made; the default then stands in. */
export function claimTtlSeconds(config: LeaseConfig, profile: string): number {
  const { lease_profiles: profiles, default_lease_profile: fallback } = config;
  return profiles[Object.hasOwn(profiles, profile) ? profile : fallback]?.claim_ttl_seconds ?? 0;
}
