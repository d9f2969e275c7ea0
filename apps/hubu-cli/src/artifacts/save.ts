import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createByteClient } from '@hubu/client';
import { artifactByteRoutes } from '@hubu/contracts/gongbu';
import { writeNewFile } from '../files/new-file';
import type { Cli } from '../frame/cli';
import { CliError, usageError } from '../frame/cli-error';
import { orStop } from '../services/call-failure';
import { clientOptions } from '../services/clients';

interface SaveOptions {
  output?: string;
  force?: boolean;
}

export async function saveArtifact(
  cli: Cli,
  options: SaveOptions,
  artifact_id: string,
  typedPath: string,
): Promise<void> {
  const destination = options.output ?? typedPath;
  if (destination === '-' && process.stdout.isTTY) {
    throw usageError(
      'An image would garble this terminal.',
      'Redirect the output, or name a file.',
    );
  }
  const gongbu = createByteClient(
    artifactByteRoutes,
    clientOptions(cli, 'gongbu', 'gongbu_operator_token'),
  );
  const { headers, bytes } = await orStop(gongbu.getArtifact({ artifact_id }));
  const sha256 = createHash('sha256').update(bytes).digest('hex');
  if (!headers['etag']?.includes(sha256)) {
    throw new CliError(
      'The bytes that arrived do not match their digest.',
      'Nothing was saved. Try again.',
    );
  }
  if (destination === '-') return void process.stdout.write(bytes);

  const media_type = headers['content-type'];
  const isFolder =
    /[\\/]$/.test(destination) || statSync(destination, { throwIfNoEntry: false })?.isDirectory();
  const name = `${basename(artifact_id)}.${media_type === 'image/jpeg' ? 'jpg' : 'png'}`;
  const path = isFolder ? join(destination, name) : destination;
  writeNewFile(path, bytes, options.force);
  cli.out.result({ artifact_id, path, media_type, size_bytes: bytes.length, sha256 }, () =>
    cli.out.line(`Saved ${path} (${media_type}, ${bytes.length} bytes).`),
  );
}
