/** Carries the half of a browser session that the page keeps. The cookie alone opens nothing. */
export const SESSION_PROOF_HEADER = 'x-hubu-session-proof';
