import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { OFFLINE_SETTINGS, scratchFolder } from '@hubu/testing';

export interface ComposeService {
  build?: { target: string; args: { APP: string; PORT?: string; HEALTH_PATH?: string } };
  command: string[] | null;
  environment: Record<string, string>;
  ports?: { host_ip: string; target: number }[];
  volumes: { source: string; target: string; read_only?: boolean }[];
}

/** The services as Compose itself reads them. Throws if it finds the file invalid. */
export function readComposeFile(variables: NodeJS.ProcessEnv = {}): Record<string, ComposeService> {
  const env = { PATH: process.env['PATH'], ...OFFLINE_SETTINGS, ...variables };
  const config = execFileSync('docker-compose', ['config', '--format', 'json'], { env });
  return JSON.parse(config.toString()).services;
}

export interface Container {
  process: ChildProcess;
  ended: Promise<{ code: number | null; output: string }>;
}

export interface Containers {
  /** Where the pruned app is that the image copies. */
  image(app: string): string;
  volume(name: string): string;
  run(service: ComposeService, command?: string[]): Container;
}

/**
 * Stands in for a Docker engine: a container is a process, a volume a folder, and an address one
 * of `addresses`. The apps leave the checkout, so that none can load a package that it lacks.
 */
export function createContainers(apps: string[], addresses: Map<string, string>): Containers {
  const host = scratchFolder();
  const image = (app: string): string => join(host, 'images', app);
  const volume = (name: string): string => join(host, 'volumes', name);
  execFileSync('npm', ['run', 'prune', '--', ...apps]);
  for (const app of apps) cpSync(join('dist', 'deploy', app), image(app), { recursive: true });

  function run(service: ComposeService, command = service.command ?? []): Container {
    const root = scratchFolder();
    for (const { source, target } of service.volumes) {
      mkdirSync(volume(source), { recursive: true });
      mkdirSync(dirname(join(root, target)), { recursive: true });
      symlinkSync(volume(source), join(root, target));
    }
    const translate = (value: string): string =>
      value.startsWith('/')
        ? join(root, value)
        : value.replace(/[\w.-]+:\d+$/, (address) => addresses.get(address) ?? '127.0.0.1:0');
    const cwd = join(root, 'data');
    mkdirSync(cwd, { recursive: true });
    const settings = Object.entries({
      NODE_ENV: 'production',
      ...(service.build?.target === 'cli' && { HUBU_HOME: '/data' }),
      ...service.environment,
    }).map(([name, value]) => [name, translate(value)]);

    const main = join(image(service.build?.args.APP ?? ''), 'main.js');
    const child = spawn(process.execPath, [main, ...command.map(translate)], {
      cwd,
      env: Object.fromEntries(settings),
    });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk: Buffer) => (output += chunk.toString()));
    }
    return { process: child, ended: once(child, 'close').then(([code]) => ({ code, output })) };
  }
  return { image, volume, run };
}
