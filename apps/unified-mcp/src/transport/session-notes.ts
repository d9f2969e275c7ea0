import type { SessionNotes } from '@hubu/mcp';
import { v7 as uuid } from 'uuid';
import type { HubDatabase } from '../database';
import { tables } from '../generated';

export function storedSessionNotes(database: HubDatabase): SessionNotes {
  return {
    async add(note) {
      await database.transact((transaction) =>
        transaction.insert(tables.mcpSessionNote, [{ id: uuid(), ...note }]),
      );
    },
    about: (sessionKeys) =>
      database.reader.find(
        tables.mcpSessionNote,
        ['sessionKey'],
        sessionKeys.map((key) => [key]),
      ),
  };
}
