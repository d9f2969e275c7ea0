import { Refusal } from '@hubu/contracts';
import { prepareChunks } from '../indexing/prepare-chunks';
import type { ToolHandlers } from '../tool-handlers';
import { commit, DEFAULT_KIND } from './commit';
import { destinationOf, ensureCollection } from './destination';
import { savedView } from './views';

export const writeDocument: ToolHandlers['engram_write'] = async (engram, author, input) => {
  const destination = destinationOf(author, input);
  if (destination instanceof Refusal) return destination;
  const text = { title: input.title, kind: input.kind ?? DEFAULT_KIND, content: input.content };
  const [chunks = []] = await prepareChunks(engram.embedder, [text]);

  return engram.write(async (turn) => {
    const collection = await ensureCollection(turn, destination);
    if (collection instanceof Refusal) return collection;
    const change = { action: 'write', text, chunks } as const;
    const [document] = await commit(engram, turn, { author, collection }, [change]);
    if (!document) throw new Error('a commit gave no document');
    return { ...savedView(document), group: input.group, namespace_name: collection.name };
  });
};
