import proxyAddr from 'proxy-addr';
import { z } from 'zod';

/** Whether the hop at this address may say, in `X-Forwarded-For`, whom it speaks for. */
export type TrustsProxy = (address: string, hop: number) => boolean;

export const trustedProxiesSetting = z
  .string()
  .default('')
  .transform((text, context): TrustsProxy => {
    try {
      return proxyAddr.compile(text.toLowerCase().match(/[^\s,]+/g) ?? []);
    } catch {
      context.addIssue('must list addresses, ranges such as 10.0.0.0/8, loopback or uniquelocal');
      return z.NEVER;
    }
  });
