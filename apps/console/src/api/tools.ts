import type { AdministrationResults, ToolAnswer, ToolFailure } from '@hubu/contracts/hub';
import { callHub, HubError } from './hub';

/** Calls the same tool that an agent would, as the signed-in member. */
export async function callTool<Result>(
  tool: string,
  args: Record<string, unknown> = {},
): Promise<Result> {
  return resultOf(await callHub('callTool', { tool, arguments: args }));
}

export function resultOf<Result>({ is_error, result }: ToolAnswer): Result {
  if (!is_error) return result as Result;
  const { error_code, error, details } = result as ToolFailure;
  throw new HubError(error_code, error, details);
}

export function administer<Name extends keyof AdministrationResults>(
  tool: Name,
  args?: Record<string, unknown>,
): Promise<AdministrationResults[Name]> {
  return callTool(tool, args);
}
