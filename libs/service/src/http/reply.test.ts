import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@hubu/testing';
import Sqlite from 'better-sqlite3';
import { refusalForError } from './reply';

function codeFor(content: string, sql: string) {
  const path = join(scratchFolder(), 'store.sqlite3');
  writeFileSync(path, content);
  const database = new Sqlite(path, { readonly: true });
  try {
    return database.exec(sql);
  } catch (error) {
    return refusalForError(error).code;
  } finally {
    database.close();
  }
}

it('tells a damaged database from a passing fault and from a bug', () => {
  expect(codeFor('overwritten'.repeat(100), 'SELECT * FROM sqlite_schema')).toBe('storage_error');
  expect(codeFor('', 'CREATE TABLE t (id)')).toBe('storage_unavailable');
  expect(codeFor('', 'SELECT * FROM absent')).toBe('internal_error');
});
