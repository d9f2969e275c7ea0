import { Refusal } from '@hubu/contracts';
import { MODEL_DIALECTS, SANDBOX_MODEL } from '@hubu/contracts/gongbu';
import { checkModel, NO_KEY, refusalFor } from '../admission/ask-hubu';
import type { FileAction } from '../endpoints';
import type { Meter } from '../meter';
import { refuse, type ModelRefusal } from '../refusals';
import type { Visit } from '../visit';
import { FILE_APIS } from './file-apis';
import type { FileVisit } from './file-visit';
import { listFiles } from './list-files';
import { deleteFile, downloadFile, getFile, withOwnFile } from './own-file';
import { continueUpload, openSession, startUpload } from './resumable-upload';
import { uploadForm } from './upload-form';

const UNKNOWN_COST = refuse(
  'not_meterable',
  'a compatible server may charge for the files that it keeps; put the content in the call instead',
);

/** Files cost nothing to keep, so nothing is held. The key is checked before the body is read. */
export async function serveFiles(
  meter: Meter,
  visit: Visit,
  action: FileAction,
  id = '',
): Promise<ModelRefusal | undefined> {
  const session = action === 'resume' ? openSession(meter.vault, visit) : undefined;
  if (session instanceof Refusal) return session;
  const admitted = await admit(meter, visit, session?.agentKey ?? visit.agentKey);
  if (admitted instanceof Refusal) return admitted;

  try {
    return await {
      upload: () => uploadForm(admitted),
      resume: () => (session ? continueUpload(admitted, session) : startUpload(admitted)),
      list: () => listFiles(admitted),
      get: () => withOwnFile(admitted, id, getFile),
      delete: () => withOwnFile(admitted, id, deleteFile),
      download: () => withOwnFile(admitted, id, downloadFile),
    }[action]();
  } finally {
    // A client that cannot finish sending never reads why its upload was broken off.
    visit.request.unpipe().resume();
  }
}

async function admit(
  meter: Meter,
  visit: Visit,
  agentKey: string | undefined,
): Promise<FileVisit | ModelRefusal> {
  if (!agentKey) return NO_KEY;
  const { provider } = visit;
  const [accountId, upstream] = await Promise.all([
    accountThatMayCall(meter, agentKey, provider),
    meter.upstreams.find(provider),
  ]);
  if (accountId instanceof Refusal) return accountId;
  if (upstream instanceof Refusal) return upstream;
  const dialect = MODEL_DIALECTS.find((name) => name === provider);
  if (!dialect) return UNKNOWN_COST;
  const folder = { accountId, provider };
  return { meter, visit, api: FILE_APIS[dialect], upstream, agentKey, folder };
}

/**
 * An upload shows the provider its content, so it is for an agent that is not frozen, and that its
 * policy does not keep from every one of that provider's models. An empty budget is no obstacle.
 */
async function accountThatMayCall(
  meter: Meter,
  agentKey: string,
  provider: string,
): Promise<string | ModelRefusal> {
  const ask = (model: string): ReturnType<typeof checkModel> =>
    checkModel(meter, { agent_key: agentKey, provider, model });
  const isDenied = (verdict: object): boolean => 'cause' in verdict && verdict.cause === 'policy';

  const [first = SANDBOX_MODEL, ...others] = meter.prices.models(provider, new Date());
  let verdict = await ask(first);
  if (isDenied(verdict)) {
    verdict = (await Promise.all(others.map(ask))).find((each) => !isDenied(each)) ?? verdict;
  }
  if (verdict instanceof Refusal) return verdict;
  if (verdict.outcome === 'declined' && ['policy', 'frozen'].includes(verdict.cause)) {
    return refusalFor(verdict, 1n);
  }
  return verdict.account_id;
}
