import { SANDBOX_MODEL } from '@hubu/contracts/gongbu';
import { modelBaseUrl } from '../env/print-env';
import type { Cli } from '../frame/cli';
import { CliError, usageError } from '../frame/cli-error';
import { enabledProviders } from '../providers/enabled-providers';
import type { ConfigDraft } from './config-draft';
import type { ConfigEdit } from './config-edit';
import type { Target } from './target';

const KEY_PLACEHOLDER = "<the agent's key>";

/** What `--models` will do. All that could refuse it has been checked. */
export interface ModelPlan {
  /** The edits, with no secret in them. */
  shown: ConfigEdit[];
  apply(key: string): ConfigEdit[];
  notices: string[];
}

export async function planModels(cli: Cli, target: Target, draft: ConfigDraft): Promise<ModelPlan> {
  const { models, title } = target.client;
  if (!models) {
    throw usageError(`${title} cannot send its model calls through Hubu.`, 'Leave out --models.');
  }
  const { provider, subscription } = models;
  const editsWith = (key: string): ConfigEdit[] =>
    models.edits(target.place, { baseUrl: modelBaseUrl(cli, provider), key });

  const shown = editsWith(KEY_PLACEHOLDER);
  for (const edit of shown) refuseTaken(draft, edit);
  // A file that cannot take them is found out now, before any key is issued.
  draft.revert(shown.flatMap((edit) => draft.apply(edit)));

  const keyFile = shown[0]?.file ?? target.configFile;
  const isOff = (await enabledProviders(cli))?.every(({ name }) => name !== provider);
  return {
    shown,
    apply(key) {
      draft.markSecret(keyFile);
      return editsWith(key).flatMap((edit) => draft.apply(edit));
    },
    notices: [
      `API billing replaces your ${subscription} subscription here: every model call is charged ` +
        `by the token to Gongbu's ${provider} key, within the agent's budget.`,
      `The agent's key goes in ${keyFile}, which only you may read.`,
      ...(isOff
        ? [`Only ${SANDBOX_MODEL} answers until you run: hubu provider add ${provider}`]
        : []),
    ],
  };
}

function refuseTaken(draft: ConfigDraft, edit: ConfigEdit): void {
  const present = draft.read(edit);
  if (edit.format === 'text' || present === undefined || present === edit.value) return;
  throw new CliError(
    `${edit.file} already sets ${edit.path.join('.')}.`,
    'Remove that setting, or leave out --models. Nothing was changed.',
    { code: 'model_setting_taken' },
  );
}
