import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { ServiceProcess } from '@hubu/testing';
import Sqlite from 'better-sqlite3';

/** The trail records refusals too, and the rest are kept up in the background. */
const MAY_CHANGE = ['AuditRow', 'McpSessionNote', 'LedgerRollup', 'JournalBlock', 'History', 'Run'];

/** Every row that these services have stored, by table. */
export function storedState(services: readonly ServiceProcess[]): Record<string, unknown[]> {
  const state: Record<string, unknown[]> = {};
  for (const { folder } of services) {
    for (const file of readdirSync(folder).filter((name) => name.endsWith('.sqlite3'))) {
      const database = new Sqlite(join(folder, file), { readonly: true });
      for (const { name, type } of database.pragma('table_list') as Record<string, string>[]) {
        if (type !== 'table' || MAY_CHANGE.includes(String(name))) continue;
        state[`${file} ${name}`] = database.prepare(`SELECT * FROM "${name}"`).all();
      }
      database.close();
    }
  }
  return state;
}
