import type { Records } from '@hubu/executor';
import { parseJson, stringifyJson } from '@hubu/json';
import type { ToolReply } from '@hubu/mcp';
import type { Vault } from '@hubu/service';
import { Relayed, type Outcome } from '../dispatch/tool';
import type { Operation } from '../operations/operation';

const MAX_KEPT_CHARACTERS = 256 * 1024;

/** Stores the reply with the verdict, so that a call which is delivered again gets what it paid for. */
export function keepReply(vault: Vault, { id }: Operation, outcome: Outcome): Records | undefined {
  const text = outcome instanceof Relayed ? stringifyJson(outcome.reply) : undefined;
  if (text === undefined || text.length > MAX_KEPT_CHARACTERS) return undefined;
  const sql = 'UPDATE "Operation" SET "result" = ?, "version" = "version" + 1 WHERE "id" = ?';
  const sealed = vault.seal(text, contextOf(id));
  return (transaction) => transaction.execute(sql, [sealed, id]);
}

export function keptReply(vault: Vault, { id, result }: Operation): Relayed | undefined {
  if (result === null) return undefined;
  return new Relayed(parseJson(vault.open(result, contextOf(id))) as ToolReply);
}

function contextOf(id: string): string {
  return `tool-reply:${id}`;
}
