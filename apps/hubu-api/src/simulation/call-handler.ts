import { Refusal } from '@hubu/contracts';
import {
  hubuRoutes,
  type HubuOutput,
  type HubuRequest,
  type HubuRouteName,
} from '@hubu/contracts/hubu';
import type { Caller } from '../access/caller';
import type { HandlersFor } from '../hubu';

/** Validates and handles a request in this process, with no HTTP. It throws a refusal. */
export async function callHandler<Name extends HubuRouteName>(
  handlers: HandlersFor<HubuRouteName>,
  caller: Caller,
  name: Name,
  request: HubuRequest<Name>,
): Promise<HubuOutput<Name>> {
  const input = hubuRoutes[name].input.parse(request);
  const answer = await handlers[name](
    input as never,
    caller,
    undefined as never,
    undefined as never,
  );
  if (answer instanceof Refusal) throw answer;
  return answer as HubuOutput<Name>;
}
