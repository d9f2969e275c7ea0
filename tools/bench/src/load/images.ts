import { createClient, unwrap } from '@hubu/client';
import { gongbuRoutes } from '@hubu/contracts/gongbu';
import type { CallTool, ImageStandIn, Stack } from '@hubu/testing';

export interface ImageOrder {
  schema_version: 2;
  target_id: string;
  input: { prompt: string; image_size: string };
  input_schema_version: number;
}

/** Turns the provider on, and gives an order for one image from it. */
export async function offerImages(stack: Stack, provider: ImageStandIn): Promise<ImageOrder> {
  const headers = { authorization: `Bearer ${stack.profile.gongbu_operator_token}` };
  const gongbu = createClient(gongbuRoutes, { baseUrl: stack.gongbu.url, headers });
  const { name, key, baseUrl } = provider;
  await unwrap(gongbu.addProvider({ name, api_key: key, base_url: baseUrl }));
  const { targets } = await unwrap(gongbu.listTargets());
  return {
    schema_version: 2,
    target_id: targets.find((target) => target.provider === name)?.target_id ?? '',
    input: { prompt: 'a lighthouse', image_size: '1k' },
    input_schema_version: 1,
  };
}

export async function buyImage(call: CallTool, execution: ImageOrder): ReturnType<CallTool> {
  const args = { authorization: { reason: 'benchmark' }, execution };
  const result = await call('hubu_submit_governed_execution', args);
  const { outcome, artifact_delivery } = result;
  if (outcome !== 'succeeded') throw new Error(`a governed execution ended as ${outcome}`);
  const { status } = artifact_delivery as { status: string };
  if (status !== 'complete') throw new Error(`the delivery of an image was ${status}`);
  return result;
}
