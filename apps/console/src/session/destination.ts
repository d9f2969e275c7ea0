const KEY = 'hubu.destination';
const CONSOLE_PATH = /^(\/[\w-]+)+(\?.*)?$/;

/** A sign-in link opens in a new tab, which should land where this one was going. */
export function rememberDestination(path: string): void {
  localStorage.setItem(KEY, path);
}

/** A link's own `next` comes first. Neither can lead out of the console. */
export function destination(next: string | null): string {
  const path = next ?? localStorage.getItem(KEY) ?? '';
  return CONSOLE_PATH.test(path) && !path.startsWith('/sign-in') ? path : '/';
}

export function forgetDestination(): void {
  localStorage.removeItem(KEY);
}
