import { hash } from 'node:crypto';
import { isFailure, type Outcome } from '@hubu/client';
import { InlineBytes, type ContentBlock } from '@hubu/mcp';
import type { GongbuClient } from '../backends/clients';

export interface FetchedArtifact {
  bytes: Buffer;
  mediaType: string;
  /** Bare hex, of the bytes that arrived. */
  sha256: string;
}

export async function fetchArtifact(
  gongbu: GongbuClient,
  artifactId: string,
  timeoutMs?: number,
): Promise<Outcome<FetchedArtifact>> {
  const reply = await gongbu.getArtifact({ artifact_id: artifactId }, { timeoutMs });
  if (isFailure(reply)) return reply;
  const { bytes, headers } = reply;
  return { bytes, mediaType: String(headers['content-type']), sha256: hash('sha256', bytes) };
}

export function imageBlock({ bytes, mediaType }: FetchedArtifact): ContentBlock {
  return { type: 'image', data: new InlineBytes(bytes), mimeType: mediaType };
}
