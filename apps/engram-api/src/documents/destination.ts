import { Refusal } from '@hubu/contracts';
import { DEFAULT_COLLECTION } from '@hubu/contracts/engram';
import type { Reader } from '@hubu/database';
import { groupNamed, refuseWriting, type Caller } from '../access/reach';
import { tables, type Collection } from '../generated';
import type { Turn } from '../writer';

/** A collection that the caller may write, which need not exist yet. */
export type Destination = Pick<Collection, 'groupId' | 'name'>;

const MAX_COLLECTIONS = 1000;

export function destinationOf(
  caller: Caller,
  input: { group: string; collection?: string | undefined },
): Destination | Refusal {
  const { collection: name = DEFAULT_COLLECTION } = input;
  const group = groupNamed(caller, input.group);
  if (group instanceof Refusal) return group;
  return refuseWriting(caller, group, name) ?? { groupId: group.id, name };
}

export async function findCollection(
  reader: Reader,
  { groupId, name }: Destination,
): Promise<Collection | undefined> {
  return (await reader.find(tables.collection, ['groupId', 'name'], [[groupId, name]]))[0];
}

export async function ensureCollection(
  { transaction, nextNumber }: Turn,
  destination: Destination,
): Promise<Collection | Refusal> {
  const existing = await findCollection(transaction, destination);
  if (existing) return existing;
  const others = await transaction.find(tables.collection, ['groupId'], [[destination.groupId]]);
  if (others.length >= MAX_COLLECTIONS) {
    const message = `a group has at most ${MAX_COLLECTIONS} namespaces; use one that exists`;
    return new Refusal('too_many_collections', message);
  }
  const collection = { id: nextNumber(), ...destination, documentCount: 0, chunkCount: 0 };
  await transaction.insert(tables.collection, [collection]);
  return collection;
}
