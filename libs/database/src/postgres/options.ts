import { refuseUrl } from './url';

export type Settings = Readonly<Record<string, string>>;

const DURABLE_COMMITS = /^(on|true|yes|1|remote_apply)$/i;

/**
 * Takes a URL's `options` apart. The settings are made with SQL, since a pooler would refuse or
 * drop them at login. The rest, such as the `endpoint=` of a provider's proxy, is for the login.
 */
export function readOptions(options = ''): { settings: Settings; atLogin: string } {
  // Web libraries write a space as `+`.
  const spaced = options.replace(/(^|\+)-c\+/g, ' -c ');
  const settings: Record<string, string> = {};
  const rest: string[] = [];
  for (const [word] of spaced.matchAll(/(?:-c\s+)?(?:\\.|\S)+/g)) {
    const [, name, value] = /^(?:-c\s*|--)([\w.-]+)=(.*)$/.exec(word) ?? [];
    if (name === undefined || value === undefined) rest.push(word);
    else settings[name.toLowerCase().replaceAll('-', '_')] = value.replace(/\\(.)/g, '$1');
  }
  if (!DURABLE_COMMITS.test(settings['synchronous_commit'] ?? 'on')) {
    refuseUrl('remove synchronous_commit from its options, or a crash could lose what was spent');
  }
  return { settings, atLogin: rest.join(' ') };
}
