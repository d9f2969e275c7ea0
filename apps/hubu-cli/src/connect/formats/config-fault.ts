/** Why a config file cannot be edited safely. The caller adds the file's name. */
export class ConfigFault extends Error {}
