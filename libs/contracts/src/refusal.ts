/** An expected "no". It is returned, never thrown, and means that nothing was changed. */
export class Refusal<Code extends string = string> {
  constructor(
    readonly code: Code,
    /** Names the cause and the next step. Safe to show to the caller, who may be a model. */
    readonly message: string,
    readonly details?: Readonly<Record<string, unknown>>,
  ) {}
}

/** The refusals that any service can give before or around a handler, and their HTTP statuses. */
export const edgeStatus = {
  invalid_request: 400,
  invalid_query: 400,
  unauthorized: 401,
  host_not_allowed: 403,
  origin_not_allowed: 403,
  route_not_found: 404,
  payload_too_large: 413,
  unsupported_media_type: 415,
  internal_error: 500,
  storage_error: 500,
  overloaded: 503,
  storage_unavailable: 503,
} as const;

export type EdgeCode = keyof typeof edgeStatus;
