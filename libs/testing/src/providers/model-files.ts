import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { SeenRequest } from './stand-in';

export const FILE_PATH = /^(\/upload)?\/v1\w*\/files(?:\/([\w-]+))?(\/content|:download)?(?:\?|$)/;

const GEMINI_KEEPS_MS = 48 * 3_600_000;

interface Kept {
  content: Buffer;
  described: Record<string, unknown>;
}

interface Upload {
  pieces: Buffer[];
  displayName: string | undefined;
  mimeType: string;
}

/** The providers' file routes. Like them, it shows every file to whoever has the one key. */
export class StandInFiles {
  readonly kept = new Map<string, Kept>();
  /** Gemini's resumable uploads, by their ids. */
  readonly uploads = new Map<string, Upload>();
  readonly requests: SeenRequest[] = [];
  /** Counted as they arrive, whether or not their request ends. */
  receivedBytes = 0;
  /** Requests that have neither ended nor been broken off. */
  receiving = 0;

  constructor(private readonly key: string) {}

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', headers, url = '' } = request;
    this.requests.push({ method, path: url, headers });
    this.receiving++;
    request.on('close', () => this.receiving--);
    const chunks: Buffer[] = [];
    for await (const chunk of request) {
      chunks.push(chunk);
      this.receivedBytes += chunk.length;
    }
    const body = Buffer.concat(chunks);
    const [, isResumable, id, isDownload] = FILE_PATH.exec(url) ?? [];
    const keys = [headers['x-api-key'], headers['x-goog-api-key'], headers.authorization?.slice(7)];
    if (!keys.includes(this.key)) return this.refuse(response, 401);
    if (isResumable) return this.resume(request, response, body);
    if (method === 'POST') return send(response, await this.keepForm(request, body));
    if (!id) return send(response, { data: [...this.kept.values()].map((file) => file.described) });

    const file = this.kept.get(id);
    if (!file) return this.refuse(response, headers['x-goog-api-key'] ? 403 : 404);
    if (method === 'DELETE') return send(response, { id, deleted: this.kept.delete(id) });
    // Only OpenAI hands back what was uploaded.
    if (isDownload && !headers.authorization) return this.refuse(response, 400);
    if (isDownload) return void response.setHeader('content-type', 'text/html').end(file.content);
    if (file.described['state']) file.described['state'] = 'ACTIVE';
    send(response, file.described);
  }

  private async keepForm({ headers }: IncomingMessage, body: Buffer): Promise<object> {
    const type = { 'content-type': String(headers['content-type']) };
    const form = await new Response(new Uint8Array(body), { headers: type }).formData();
    const file = form.get('file') as File;
    const seconds = Number(form.get('expires_after[seconds]') ?? form.get('expires_in_seconds'));
    const expiry = seconds ? new Date(Date.now() + seconds * 1000) : undefined;
    const id = `file${headers.authorization ? '-' : '_'}${newId()}`;
    const own = headers.authorization
      ? {
          object: 'file',
          bytes: file.size,
          purpose: form.get('purpose'),
          status: 'processed',
          expires_at: expiry && Math.floor(expiry.getTime() / 1000),
        }
      : { type: 'file', size_bytes: file.size, mime_type: file.type, expires_at: expiry ?? null };
    const described = { id, filename: file.name, ...own };
    this.kept.set(id, { described, content: Buffer.from(await file.arrayBuffer()) });
    return described;
  }

  private resume({ headers, url }: IncomingMessage, response: ServerResponse, body: Buffer): void {
    const command = String(headers['x-goog-upload-command']);
    const address = new URL(String(url), `http://${headers.host}`);
    const uploadId = address.searchParams.get('upload_id') ?? newId();
    response
      .setHeader('x-guploader-uploadid', uploadId)
      .setHeader('x-goog-upload-status', 'active');
    if (command === 'start') {
      const { displayName } = JSON.parse(body.toString()).file;
      const mimeType = String(headers['x-goog-upload-header-content-type']);
      this.uploads.set(uploadId, { pieces: [], displayName, mimeType });
      const next = `${address}?key=${this.key}&upload_id=${uploadId}&upload_protocol=resumable`;
      response.setHeader('x-goog-upload-url', next).setHeader('x-goog-upload-control-url', next);
      return void response.end();
    }

    const upload = this.uploads.get(uploadId);
    const received = Buffer.concat(upload?.pieces ?? []).length;
    response.setHeader('x-goog-upload-size-received', received);
    if (command === 'query') return void response.end();
    if (!upload || Number(headers['x-goog-upload-offset']) !== received) {
      return this.refuse(response, 400);
    }
    upload.pieces.push(body);
    if (!command.includes('finalize')) return void response.end();
    send(response.setHeader('x-goog-upload-status', 'final'), { file: this.keepUpload(upload) });
  }

  private keepUpload({ pieces, displayName, mimeType }: Upload): object {
    const id = newId();
    const content = Buffer.concat(pieces);
    const described = {
      name: `files/${id}`,
      uri: `https://generativelanguage.googleapis.com/v1beta/files/${id}`,
      displayName,
      mimeType,
      sizeBytes: String(content.length),
      expirationTime: new Date(Date.now() + GEMINI_KEEPS_MS),
      state: mimeType.startsWith('video/') ? 'PROCESSING' : 'ACTIVE',
    };
    this.kept.set(id, { content, described });
    return described;
  }

  /** Quotes the key and the URL, as careless providers do. */
  private refuse(response: ServerResponse, code: number): void {
    response.statusCode = code;
    const message = `The stand-in refused ${response.req.url} to ${this.key}`;
    send(response, { error: { code, message } });
  }
}

function newId(): string {
  return randomUUID().replaceAll('-', '');
}

function send(response: ServerResponse, body: object): void {
  response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
}
