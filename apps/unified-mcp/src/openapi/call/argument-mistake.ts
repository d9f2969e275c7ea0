/** Arguments from which no request can be built. Nothing was sent. */
export class ArgumentMistake extends Error {}
