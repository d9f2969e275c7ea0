import { join } from 'node:path';
import { ensureSecretFile } from '@hubu/service';
import { SERVICES, type Service } from './services';

export function secretsOf({ operatorSecrets, ownSecrets }: Service): string[] {
  return [...operatorSecrets, ...ownSecrets];
}

/** Apart from the databases, so that a copy of a service's data holds none of its keys. */
export function secretsFolder(home: string): string {
  return join(home, 'secrets');
}

export function secretFile(folder: string, { app }: Service, secret: string): string {
  return join(folder, app, secret.toLowerCase().replaceAll('_', '-'));
}

/**
 * Generates whichever secrets are missing, and gives the operator's profile for the services at
 * these addresses. The keys of a service that is left out are there, and undefined.
 */
export function prepareSecrets(
  folder: string,
  running: readonly (Service & { url: string })[],
): Record<string, string | undefined> {
  const profile: Record<string, string | undefined> = {};
  for (const service of SERVICES) {
    const url = running.find(({ name }) => name === service.name)?.url;
    profile[`${service.name}_url`] = url;
    for (const secret of secretsOf(service)) {
      const value = url && ensureSecretFile(secretFile(folder, service, secret));
      if (service.operatorSecrets.includes(secret)) {
        profile[`${service.name}_${secret.toLowerCase()}`] = value;
      }
    }
  }
  return profile;
}
