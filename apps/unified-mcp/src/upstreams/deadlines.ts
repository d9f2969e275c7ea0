import { UpstreamFault } from './upstream';

export function silence(ms: number): UpstreamFault {
  return new UpstreamFault('timeout', `did not answer within ${ms / 1000} s`, 'unknown');
}

/** Gives `work` a signal that aborts, with the fault of a silent upstream, if it takes longer. */
export async function within<Result>(
  ms: number,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(silence(ms)), ms);
  return work(controller.signal).finally(() => clearTimeout(timer));
}

/** Gives `undefined` if the signal comes first. The work goes on, for others who wait. */
export function untilAborted<Value>(
  work: Promise<Value>,
  signal: AbortSignal,
): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) resolve(undefined);
    signal.addEventListener('abort', () => resolve(undefined), { once: true });
    work.then(resolve, reject);
  });
}
