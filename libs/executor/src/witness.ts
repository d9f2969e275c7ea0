import { join } from 'node:path';
import {
  formatMark,
  MarkFile,
  mergeMarks,
  newRun,
  parseMark,
  type Logger,
  type Mark,
} from '@hubu/service';

/** Remembers how far the ledger has come, to tell a Hubu that has been restored. */
export class Witness {
  /** Empty until Hubu has first answered. */
  text = '';
  private mark?: Mark;
  private readonly file: MarkFile;

  /** Either the file or the database may be what was lost, so both keep the mark. */
  constructor(markFolder: string, stored: string | null | undefined, logger: Logger) {
    this.file = new MarkFile(join(markFolder, 'ledger'), logger);
    const kept = this.file.read();
    this.keep(parseMark(stored));
    this.keep(kept);
  }

  hear(text: string): void {
    if (text !== this.text) this.keep(parseMark(text));
  }

  /**
   * Adds a run that the ledger never had, so Hubu freezes as if it had lost that itself: once,
   * however often it is told, and not at all if it has been frozen for a restore since.
   */
  reportRestore(service: string, gapStartsAt: Date): void {
    const runs = new Map([[newRun(gapStartsAt, service), 1]]);
    this.keep(this.mark && { ...this.mark, runs });
  }

  private keep(heard: Mark | undefined): void {
    const mark = heard && mergeMarks(this.mark, heard);
    if (!mark || mark === this.mark) return;
    this.mark = mark;
    this.text = formatMark(mark);
    this.file.write(mark);
  }
}
