import { createHash } from 'node:crypto';

const MAX_LENGTH = 100;

export interface Named {
  method: string;
  path: string;
  operationId?: string;
}

/**
 * Gives each operation's name: its id, or else its method and path. All that would share a name get
 * a hash of their method and path, so the order of the document decides nothing.
 */
export function namerFor(operations: readonly Named[]): (operation: Named) => string {
  const counts = new Map<string, number>();
  for (const name of operations.map(plainName)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return (operation) => {
    const name = plainName(operation);
    if (counts.get(name) === 1) return name;
    const hash = createHash('sha256').update(`${operation.method} ${operation.path}`).digest('hex');
    return `${name}_${hash.slice(0, 8)}`;
  };
}

function plainName({ method, path, operationId = '' }: Named): string {
  return plain(operationId) || plain(`${method.toLowerCase()} ${path}`);
}

function plain(text: string): string {
  return text
    .replace(/[^A-Za-z\d-]+/g, '_')
    .replace(/^_|_$/g, '')
    .slice(0, MAX_LENGTH);
}
