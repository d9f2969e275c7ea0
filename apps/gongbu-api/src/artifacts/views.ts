import type { Artifact as ArtifactView } from '@hubu/contracts/gongbu';
import type { Artifact } from '../generated';
import type { DownloadLinks } from './download-links';

export function artifactView(links: DownloadLinks, artifact: Artifact): ArtifactView {
  return {
    artifact_id: artifact.id,
    execution_id: artifact.executionId,
    kind: 'image',
    media_type: artifact.mediaType as ArtifactView['media_type'],
    size_bytes: artifact.sizeBytes,
    sha256: artifact.sha256,
    metadata: { width: artifact.width, height: artifact.height },
    metadata_schema_version: 1,
    created_at: artifact.createdAt.toISOString(),
    ...links.issue(artifact.id),
  };
}
