import type { Scenario } from '../figure';
import { cliStart } from './cli-start';
import { cycles } from './cycles';
import { largeReads } from './large-reads';
import { largeWrites } from './large-writes';
import { pools } from './pools';
import { mcp } from './mcp';

export const scenarios: Record<string, Scenario> = {
  cycles: cycles('sqlite'),
  'cycles-postgresql': cycles('postgresql'),
  'large-writes': largeWrites,
  pools,
  'large-reads': largeReads('sqlite'),
  'large-reads-postgresql': largeReads('postgresql'),
  'cli-start': cliStart,
  mcp,
};
