import { StartError } from '@hubu/service';
import type { Config } from '../config';
import { openBucket } from './bucket';
import { openArtifactFiles, type ArtifactFiles } from './files';

/** The bucket if one is set, or else the folder. */
export async function openArtifactStore(config: Config): Promise<ArtifactFiles> {
  const {
    GONGBU_S3_URL: url,
    GONGBU_S3_REGION: region,
    GONGBU_S3_ACCESS_KEY_ID: accessKeyId,
    GONGBU_S3_SECRET_ACCESS_KEY: secretAccessKey,
  } = config;
  if (url && accessKeyId && secretAccessKey) {
    return openBucket({ url, region, accessKeyId, secretAccessKey });
  }
  if (!url && !accessKeyId && !secretAccessKey) {
    return openArtifactFiles(config.GONGBU_ARTIFACT_DIR);
  }
  throw new StartError(
    'Set all of GONGBU_S3_URL, GONGBU_S3_ACCESS_KEY_ID and GONGBU_S3_SECRET_ACCESS_KEY, or none.',
  );
}
