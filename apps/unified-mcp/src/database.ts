import type { Database } from '@hubu/database';
import type { PrismaClient } from './generated';

export type HubDatabase = Database<PrismaClient>;
