import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import type { Parameters } from './parameters';
import { refuseUrl } from './url';

/** One way to connect: in the clear, or with TLS and so much checked of the server's certificate. */
export type Protection = 'clear' | 'unchecked' | 'issuer' | 'issuer-and-name';

const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];

/** What a URL asks of TLS. */
export class TlsPolicy {
  /** In the order in which to try them. */
  readonly protections: readonly Protection[];
  private readonly rootFile: string | undefined;
  private made?: { from: string; context: SecureContext };

  constructor(private readonly parameters: Parameters) {
    const { sslrootcert, sslnegotiation } = parameters;
    const mode = modeOf(parameters);
    if (sslrootcert === 'system' && mode !== 'verify-full') {
      refuseUrl(`sslrootcert=system needs sslmode=verify-full, not ${mode}`);
    }
    this.rootFile = sslrootcert === 'system' ? undefined : (sslrootcert ?? ownFile('root.crt'));
    const encrypted = this.rootFile ? 'issuer' : 'unchecked';
    const byMode: Record<typeof mode, Protection[]> = {
      disable: ['clear'],
      allow: ['clear', encrypted],
      prefer: [encrypted, 'clear'],
      require: [encrypted],
      // A public issuer signs for anyone, so its word is worth nothing without the name.
      'verify-ca': [this.rootFile ? 'issuer' : 'issuer-and-name'],
      'verify-full': ['issuer-and-name'],
    };
    this.protections = byMode[mode];
    if (sslnegotiation === 'direct' && this.protections.includes('clear')) {
      refuseUrl(`sslnegotiation=direct needs sslmode=require or stricter, not ${mode}`);
    }
    if (mode !== 'disable') this.context();
  }

  /** Reads the files each time, so that a renewed certificate needs no restart. */
  context(): SecureContext {
    const { sslcrl, sslcert, sslkey, sslcertmode, sslpassword } = this.parameters;
    const certFile = sslcertmode === 'disable' ? undefined : (sslcert ?? ownFile('postgresql.crt'));
    const options = {
      ca: this.trustedIssuers(),
      crl: read('sslcrl', sslcrl ?? (this.rootFile && ownFile('root.crl'))),
      cert: read('sslcert', certFile),
      key: read('sslkey', certFile && (sslkey ?? ownPath('postgresql.key'))),
      passphrase: sslpassword,
      minVersion: this.parameters.ssl_min_protocol_version,
      maxVersion: this.parameters.ssl_max_protocol_version,
    };
    const from = JSON.stringify(options);
    try {
      if (this.made?.from !== from) this.made = { from, context: createSecureContext(options) };
      return this.made.context;
    } catch (error) {
      const { message } = error as Error;
      return refuseUrl(`check sslcert, sslkey, sslpassword and sslcrl (${message})`);
    }
  }

  private trustedIssuers(): string | string[] | undefined {
    if (this.rootFile) return read('sslrootcert', this.rootFile);
    if (!this.protections.includes('issuer-and-name')) return undefined;
    const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env;
    const bundles = [SSL_CERT_FILE ?? SYSTEM_BUNDLES.find(existsSync), NODE_EXTRA_CA_CERTS];
    return [...rootCertificates, ...bundles.flatMap((file) => read('sslrootcert', file) ?? [])];
  }
}

/** Whoever names an issuer and no mode does not mean that the clear will do as well. */
function modeOf({ sslmode, ssl, sslrootcert }: Parameters): NonNullable<Parameters['sslmode']> {
  if (sslmode) return sslmode;
  if (ssl || sslrootcert === 'system') return 'verify-full';
  return sslrootcert ? 'verify-ca' : 'prefer';
}

function ownPath(name: string): string {
  return join(process.env['HOME'] ?? homeOfUser(), '.postgresql', name);
}

/** A container may run as a user that the system does not know. */
function homeOfUser(): string {
  try {
    return homedir();
  } catch {
    return '/';
  }
}

function ownFile(name: string): string | undefined {
  return [ownPath(name)].find(existsSync);
}

function read(parameter: string, path: string | undefined): string | undefined {
  if (!path) return undefined;
  let content: string;
  try {
    content = readFileSync(path, 'utf8');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // People paste a key where its path belongs.
    const shown = path.includes('-----') ? 'which must be a path' : path;
    return refuseUrl(`cannot read the file for ${parameter}, ${shown} (${code})`);
  }
  if (!content.includes('-----BEGIN '))
    refuseUrl(`${parameter} must be a PEM file, unlike ${path}`);
  return content.replace(/^\uFEFF/, '');
}
