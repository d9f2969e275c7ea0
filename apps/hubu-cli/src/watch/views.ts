import type { WatchSnapshot } from '@hubu/contracts/hubu';
import type { Cli } from '../frame/cli';
import { toned } from '../terminal/cell';
import { createOutput } from '../terminal/output';
import { time } from '../terminal/time';
import { renderSnapshot } from './render';

/** Shows the latest snapshot. During an `outage` that is the last one which Hubu gave. */
interface View {
  show(snapshot: WatchSnapshot, outage?: string): void;
  close?(): void;
}

// The alternate screen, with no cursor and no wrapping; and back.
const ENTER_SCREEN = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const LEAVE_SCREEN = '\x1b[?7h\x1b[?25h\x1b[?1049l';
const HOME = '\x1b[H';
const ERASE_LINE = '\x1b[K';
const ERASE_BELOW = '\x1b[J';

/** Redraws in place, and gives the terminal back as it was. */
export function liveScreen(cli: Cli, isCompact?: boolean): View {
  process.stdout.write(ENTER_SCREEN);

  const show: View['show'] = (snapshot, outage) => {
    let frame = '';
    const out = createOutput(cli.globals, (text) => (frame += text));
    const asOf = `As of ${time(snapshot.observed_at)}.`;
    out.line(
      outage ? toned('bad', `${asOf} ${outage} Retrying.`) : toned('dim', `${asOf} Ctrl-C ends.`),
    );
    out.line();
    renderSnapshot({ ...cli, out }, snapshot, isCompact);
    const lines = frame
      .trimEnd()
      .split('\n')
      .slice(0, process.stdout.rows || undefined);
    process.stdout.write(`${HOME}${lines.join(`${ERASE_LINE}\n`)}${ERASE_BELOW}`);
  };
  return { show, close: () => process.stdout.write(LEAVE_SCREEN) };
}

/** For pipes and `--json`: prints a snapshot only when something in it has changed. */
export function scrollingLog(cli: Cli, isCompact?: boolean): View {
  let shown: string | undefined;
  let wasDown = false;

  const show: View['show'] = (snapshot, outage) => {
    if (outage && !wasDown) cli.out.warn(`${outage} Retrying.`);
    wasDown = outage !== undefined;
    const content = JSON.stringify([snapshot.rows, snapshot.recent_events]);
    if (content === shown) return;
    shown = content;
    cli.out.result(snapshot, () => {
      cli.out.line(toned('dim', `As of ${time(snapshot.observed_at)}`));
      renderSnapshot(cli, snapshot, isCompact);
      cli.out.line();
    });
  };
  return { show };
}
