/** Each request that the router makes for a governed execution, and the proxy that it crosses. */
export const STEPS = [
  ['authorize', 'toHubu', /POST \/spend\/authorize/],
  ['create', 'toGongbu', /POST \/v2\/executions/],
  ['watch', 'toGongbu', /GET \/v1\/executions/],
  ['verify', 'toHubu', /GET \/spend\/authorizations\/show/],
  ['deliver', 'toGongbu', /GET \/v1\/artifacts/],
] as const;
