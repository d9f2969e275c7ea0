import type { InitInput } from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import { command, type Command } from '../books/command';
import { present } from '../books/present';
import { refuse } from '../books/refusals';
import { credentialById } from '../credentials/store';
import { tables, type Owner } from '../generated';
import { DEFAULT_DISPLAY_NAME, newOwner } from './new-owner';
import { ownerByUsername } from './store';

/** Creates an owner, or finds the one whose username was sent alone, and has the caller act as it. */
export function initOwner(caller: Caller, input: InitInput): Command<Owner> {
  const { username = null, display_name, email = null } = input;
  return command({
    lane: 'administer',
    async load(books) {
      const [existing] = username ? await books.findAll(ownerByUsername, username) : [];
      const [installation] = await books.findAll(credentialById, caller.credential.id);
      return { existing, installation: present(installation) };
    },
    decide(books, { existing, installation }) {
      if (existing && (display_name ?? email)) {
        return refuse(
          'username_taken',
          `username: ${username} is taken; choose another, or send it alone to select that owner`,
        );
      }
      const details = {
        username,
        displayName: display_name ?? username ?? DEFAULT_DISPLAY_NAME,
        email,
      };
      const owner =
        existing ?? books.insert(tables.owner, newOwner(books.newId('usr'), details, books.now));
      books.update(tables.credential, installation, { ownerId: owner.id });
      return owner;
    },
  });
}
