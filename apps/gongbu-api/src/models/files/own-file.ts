import { pipeline } from 'node:stream/promises';
import type { StoredFile } from '../../generated';
import { isKept } from '../admission/stored-files';
import { readJson, type Json } from '../apis/api';
import { refuse, type ModelRefusal } from '../refusals';
import type { FreeAnswer } from '../upstream/transport';
import { NO_ANSWER, passOn, requestTo, succeeded, type FileVisit } from './file-visit';

type Result = Promise<ModelRefusal | undefined>;

const NOT_FOUND = refuse('file_not_found', 'this account has no file of that id; list its files');

/** What is downloaded is an agent's own bytes, which no browser may run as a page of Gongbu's. */
const DOWNLOAD_HEADERS = {
  'content-disposition': 'attachment',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/** Another account's file looks like an unknown one, and the provider is not asked about either. */
export async function withOwnFile(
  visit: FileVisit,
  id: string,
  act: (visit: FileVisit, file: StoredFile) => Result,
): Result {
  const file = await visit.meter.storedFiles.find(visit.folder, id);
  return file && isKept(file) ? act(visit, file) : NOT_FOUND;
}

export async function getFile(visit: FileVisit, file: StoredFile): Result {
  return passOn(visit, (await describeAgain(visit, file)).answer);
}

/** Asks the provider for a file's description, and keeps it for lists. */
export async function describeAgain(
  visit: FileVisit,
  file: StoredFile,
): Promise<{ answer: FreeAnswer | undefined; described: Json | undefined }> {
  const { transport, storedFiles } = visit.meter;
  const answer = await transport.exchange(requestTo(visit, 'GET', `/${file.id}`));
  const described = succeeded(answer) ? readJson(answer.text) : undefined;
  const description = described ? JSON.stringify(described) : file.description;
  if (description !== file.description) {
    await storedFiles.update({ ...file, description }, 'description');
  }
  return { answer, described };
}

export async function deleteFile(visit: FileVisit, file: StoredFile): Result {
  return passOn(visit, await removeFile(visit, file));
}

export async function removeFile(
  visit: FileVisit,
  file: StoredFile,
): Promise<FreeAnswer | undefined> {
  const { transport, storedFiles } = visit.meter;
  const answer = await transport.exchange(requestTo(visit, 'DELETE', `/${file.id}`));
  // Gemini answers 403 for a file that it does not have.
  const goneStatus = file.provider === 'gemini' ? 403 : 404;
  if (answer?.status === goneStatus || succeeded(answer)) {
    await storedFiles.update({ ...file, endsAt: new Date() }, 'endsAt');
  }
  return answer;
}

export async function downloadFile(visit: FileVisit, { id }: StoredFile): Result {
  const request = requestTo(visit, 'GET', `/${id}${visit.api.contentPath}`);
  const answer = await visit.meter.transport.download(request);
  if (!answer) return NO_ANSWER;
  const { statusCode: status, headers, body } = answer;
  if (status >= 300) {
    const text = await body.text().catch(() => undefined);
    return text === undefined ? NO_ANSWER : passOn(visit, { status, headers, text });
  }

  const { response } = visit.visit;
  for (const name of ['content-type', 'content-length']) {
    if (headers[name]) response.setHeader(name, headers[name]);
  }
  // If either side breaks off, so does the other, which is all that a client can be told.
  await pipeline(body, response.writeHead(status, DOWNLOAD_HEADERS)).catch(() => undefined);
  return undefined;
}
