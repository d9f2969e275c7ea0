import type { Refusal } from '@hubu/contracts';
import type { MemoryInput, MemoryResult, MemoryTool } from '@hubu/contracts/engram';
import type { Caller } from './access/reach';
import type { Engram } from './engram';

/** Each is given checked input, and a caller whose role allows the tool. */
export type ToolHandlers = {
  [Name in MemoryTool]: (
    engram: Engram,
    caller: Caller,
    input: MemoryInput<Name>,
  ) => Promise<MemoryResult<Name> | Refusal>;
};
