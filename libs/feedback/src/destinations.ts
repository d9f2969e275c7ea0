export const SCHEMA_VERSION = 'hubu-feedback-v1';

export interface Destination {
  url: string | null;
  visibility: 'public' | 'private';
  instructions: string;
}

/** Each installation is run by its own team, so no address is built in. */
export function destinationsAt(trackerUrl: string | undefined): {
  [Kind in 'bug' | 'idea' | 'private_support' | 'vulnerability']: Destination;
} {
  const tracker = trackerUrl ? 'at this address' : 'in the tracker of the project you installed';
  const url = trackerUrl ?? null;
  return {
    bug: { url, visibility: 'public', instructions: `File it as a bug ${tracker}.` },
    idea: { url, visibility: 'public', instructions: `File it as an idea ${tracker}.` },
    private_support: {
      url: null,
      visibility: 'private',
      instructions: 'Give it to the operator of this installation over a private channel.',
    },
    vulnerability: {
      url: null,
      visibility: 'private',
      instructions: 'Tell the operator and the maintainers privately, never in a public tracker.',
    },
  };
}
