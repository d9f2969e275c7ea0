import { setTimeout as sleep } from 'node:timers/promises';
import type { WatchSnapshot } from '@hubu/contracts/hubu';
import type { Cli } from '../frame/cli';
import { CliError, unlessUnavailable } from '../frame/cli-error';
import { agentFilter } from '../lookup/find-agent';
import { hubuOf } from '../services/clients';
import { renderSnapshot } from './render';
import { liveScreen, scrollingLog } from './views';

const REFRESH_MS = 1000;

interface WatchOptions {
  agentId?: string;
  currency?: string;
  events: number;
  compact?: boolean;
  once?: boolean;
}

export async function watch(cli: Cli, options: WatchOptions): Promise<void> {
  const hubu = hubuOf(cli);
  const { agent_id } = await agentFilter(hubu, options);
  const isWanted = (item: { agent_id: string }): boolean =>
    item.agent_id === (agent_id ?? item.agent_id);
  const read = async (): Promise<WatchSnapshot> => {
    const snapshot = await hubu.watch({ currency: options.currency });
    const recent_events = snapshot.recent_events.filter(isWanted).slice(0, options.events);
    return { ...snapshot, rows: snapshot.rows.filter(isWanted), recent_events };
  };

  let snapshot = await read();
  if (options.once) {
    return cli.out.result(snapshot, () => renderSnapshot(cli, snapshot, options.compact));
  }

  const isLive = process.stdout.isTTY && !cli.globals.json;
  const view = (isLive ? liveScreen : scrollingLog)(cli, options.compact);
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => {
      view.close?.();
      process.exit();
    });
  }
  let outage: string | undefined;
  try {
    for (;;) {
      view.show(snapshot, outage);
      await sleep(REFRESH_MS);
      const latest = await unlessUnavailable(read());
      outage = latest instanceof CliError ? latest.message : undefined;
      if (!(latest instanceof CliError)) snapshot = latest;
    }
  } finally {
    view.close?.();
  }
}
