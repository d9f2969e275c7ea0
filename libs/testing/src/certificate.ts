import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './scratch';

/** A self-signed certificate for 127.0.0.1 and the names under `corp.test`. */
export function newCertificate(): { file: string; keys: { key: Buffer; cert: Buffer } } {
  const cwd = scratchFolder();
  const selfSigned =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=proxy ' +
    '-addext subjectAltName=IP:127.0.0.1,DNS:*.corp.test -keyout key.pem -out cert.pem';
  execFileSync('openssl', selfSigned.split(' '), { cwd, stdio: 'pipe' });
  const file = join(cwd, 'cert.pem');
  return { file, keys: { key: readFileSync(join(cwd, 'key.pem')), cert: readFileSync(file) } };
}
