import { networkInterfaces } from 'node:os';
import { join } from 'node:path';

/** Names the folder that the clients are installed in. */
export const INSTALL_VARIABLE = 'HUBU_TEST_CLIENTS';

/** The only way to a client's files, so that none is started where it could reach a network. */
export function installedFile(path: string): string {
  const folder = process.env[INSTALL_VARIABLE];
  if (!folder || Object.keys(networkInterfaces()).join() !== 'lo') {
    throw new Error('The real clients run only in isolation. Use "npm run test:clients".');
  }
  return join(folder, 'node_modules', path);
}
