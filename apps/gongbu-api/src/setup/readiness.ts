import type { Gongbu } from '../gongbu';

/** Says only what Gongbu itself lacks. Whether Hubu is up is for Hubu to say. */
export async function whyNotReady(gongbu: Gongbu): Promise<string | undefined> {
  const { config, credentials } = gongbu;
  if (!config.GONGBU_HUBU_ENDPOINT) {
    return "Gongbu does not know Hubu's address; its operator must set GONGBU_HUBU_ENDPOINT";
  }
  if (!(await credentials.hubuToken())) {
    return 'Gongbu holds no usable Hubu credential; its operator must finish setting it up';
  }
  return whyNoStorage(gongbu);
}

export async function whyNoStorage({ config, images }: Gongbu): Promise<string | undefined> {
  const fault = await images.fault();
  const settings = config.GONGBU_S3_URL ? 'the GONGBU_S3_ settings' : 'GONGBU_ARTIFACT_DIR';
  return (
    fault &&
    `Gongbu cannot store images (${fault}), so it buys none; its operator must check ${settings}`
  );
}
