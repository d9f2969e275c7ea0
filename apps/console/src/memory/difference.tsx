import { parsePatch } from 'diff';
import type { ReactNode } from 'react';
import { Hunks } from '../display/diff';
import { Empty, Queried } from '../display/queried';
import { useMemory } from './call-memory';

export function Difference(span: {
  document_id: string;
  from_sha?: string;
  to_sha: string;
}): ReactNode {
  return (
    <Queried query={useMemory('engram_diff', span)}>
      {({ diff }) => {
        const hunks = parsePatch(diff)[0]?.hunks ?? [];
        return hunks.length > 0 ? <Hunks hunks={hunks} /> : <Empty>The text is the same.</Empty>;
      }}
    </Queried>
  );
}
