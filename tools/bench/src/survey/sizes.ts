const USUAL_OPERATIONS = 100_000;

/** What a usual installation holds beside its 100,000 operations. */
const USUAL = {
  agents: 50,
  /** Few, since each is bought through three services. They are only ever read by their keys. */
  images: 1000,
  auditRows: 10_000,
  documents: 1000,
  members: 20,
  connections: 5,
  pools: 10,
  policies: 20,
  /** Of each of approvals, claims to reconcile and parked calls. */
  waiting: 50,
  /** Of each of tokens, credentials, budgets, versions, top-ups and links. */
  records: 100,
};

export type Counted = keyof typeof USUAL;

export function sizeOf(kind: Counted, operations: number): number {
  return Math.ceil((USUAL[kind] * operations) / USUAL_OPERATIONS);
}
