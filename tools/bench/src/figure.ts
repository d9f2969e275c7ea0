/** One measured number. Speeds are judged as ratios within a run, so they hold on any machine. */
export interface Figure {
  name: string;
  value: number;
  unit: string;
  atLeast?: number;
  atMost?: number;
  /** The measurements behind a ratio. */
  basis?: string;
}

export interface Run {
  /** How long each timed round lasts. */
  roundSeconds: number;
  /** How many operations a large store holds. */
  operations: number;
  /** How many chunks a large memory holds. */
  chunks: number;
  /** The folder with the Cranfield collection, which is not part of this project. */
  cranfield?: string;
  /** A pattern for the names of the survey's cases to time. */
  only?: string;
  /** A PostgreSQL server that syncs to disk, started when first asked for. */
  postgresUrl(): Promise<string>;
  report(figure: Figure): void;
  /** Registers something to stop when the scenario ends, however it ends. */
  atEnd(stop: () => unknown): void;
}

export interface Scenario {
  summary: string;
  run(run: Run): Promise<void>;
}

export function isMet({ value, atLeast = -Infinity, atMost = Infinity }: Figure): boolean {
  return value >= atLeast && value <= atMost;
}

export function round(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

export function formatFigure(figure: Figure): string {
  const { name, value, unit, atLeast, atMost, basis } = figure;
  const target =
    (atLeast !== undefined && `at least ${atLeast}`) ||
    (atMost !== undefined && `at most ${atMost}`);
  const verdict = target ? `${isMet(figure) ? 'met' : 'MISSED'}: ${target}` : '';
  const columns = [name.padEnd(58), `${round(value)} ${unit}`.padEnd(14), verdict.padEnd(22)];
  return `  ${columns.join(' ')} ${basis ?? ''}`.trimEnd();
}
