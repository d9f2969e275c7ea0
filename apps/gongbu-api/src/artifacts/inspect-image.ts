import { hash } from 'node:crypto';
import type { Artifact } from '@hubu/contracts/gongbu';
import sharp from 'sharp';

const MIB = 1024 * 1024;

export const MAX_IMAGES = 4;
export const MAX_IMAGE_BYTES = 20 * MIB;
const MAX_DECODED_BYTES = 100 * MIB;
const MAX_SIDE_PIXELS = 16_384;

// Each image is decoded once, and a provider's bytes must reach no other decoder.
sharp.cache(false);
sharp.concurrency(1);
sharp.block({ operation: ['VipsForeignLoad'] });
sharp.unblock({ operation: ['VipsForeignLoadPngBuffer', 'VipsForeignLoadJpegBuffer'] });

export interface ImageFacts {
  mediaType: Artifact['media_type'];
  sizeBytes: number;
  sha256: string;
  width: number;
  height: number;
}

/** Gives nothing unless the bytes decode, to the last row, as a PNG or JPEG within the limits. */
export async function inspectImage(bytes: Buffer): Promise<ImageFacts | undefined> {
  if (bytes.length > MAX_IMAGE_BYTES) return undefined;
  try {
    const image = sharp(bytes, { failOn: 'warning', ignoreIcc: true });
    const { format, width, height, channels, depth } = await image.metadata();
    const decodedBytes = width * height * channels * (depth === 'ushort' ? 2 : 1);
    if (Math.max(width, height) > MAX_SIDE_PIXELS || decodedBytes > MAX_DECODED_BYTES) {
      return undefined;
    }

    // One column from top to bottom makes the decoder read it all, yet keeps almost none of it.
    const decoding = image.extract({ left: 0, top: 0, width: 1, height }).raw().toBuffer();
    // Hashed here while another thread decodes.
    const sha256 = hash('sha256', bytes);
    await decoding;
    const mediaType = format === 'png' ? 'image/png' : 'image/jpeg';
    return { mediaType, sizeBytes: bytes.length, sha256, width, height };
  } catch {
    return undefined;
  }
}
