import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchFolder } from '../scratch';

/** The paths of PEM files. */
export interface KeyPair {
  cert: string;
  key: string;
}

export interface PrivateCa {
  root: string;
  /** Names `localhost`, and not 127.0.0.1. */
  server: KeyPair;
  /** A client certificate, whose key is encrypted if there is a passphrase. */
  issue(role: string, passphrase?: string): KeyPair;
}

const NEW_CERTIFICATE = 'req -x509 -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256'.split(' ');

/** An issuer that no system trusts, as a managed database has. */
export function createPrivateCa(): PrivateCa {
  const folder = scratchFolder();
  function create(name: string, flags: string[], passphrase?: string): KeyPair {
    const [cert, key] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
    const output = ['-subj', `/CN=${name}`, '-out', cert, '-keyout', key];
    const locking = passphrase ? ['-passout', `pass:${passphrase}`] : ['-nodes'];
    execFileSync('openssl', [...NEW_CERTIFICATE, ...output, ...locking, ...flags], {
      stdio: 'pipe',
    });
    return { cert, key };
  }
  const root = create('root', []);
  const signed = ['-CA', root.cert, '-CAkey', root.key, '-addext', 'basicConstraints=CA:FALSE'];
  return {
    root: root.cert,
    server: create('localhost', [...signed, '-addext', 'subjectAltName=DNS:localhost']),
    issue: (role, passphrase) => create(role, signed, passphrase),
  };
}
