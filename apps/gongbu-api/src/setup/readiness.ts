import type { Gongbu } from '../gongbu';

/** Says only what Gongbu itself lacks. Whether Hubu is up is for Hubu to say. */
export async function whyNotReady({ config, credentials }: Gongbu): Promise<string | undefined> {
  if (!config.GONGBU_HUBU_ENDPOINT) {
    return "Gongbu does not know Hubu's address; its operator must set GONGBU_HUBU_ENDPOINT";
  }
  if (!(await credentials.hubuToken())) {
    return 'Gongbu holds no usable Hubu credential; its operator must finish setting it up';
  }
  return undefined;
}
