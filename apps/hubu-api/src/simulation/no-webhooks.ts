import { allowedHostsSetting } from '@hubu/outbound';

/** The settings of a Hubu that will notify nobody. */
export const NO_WEBHOOKS = { vaultKey: 'unused', webhookHosts: allowedHostsSetting.parse('') };
