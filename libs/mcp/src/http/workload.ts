/** Less than the whole, so that no one agent can shut out the others. */
const MAX_REQUESTS_OF_CREDENTIAL = 2000;
const MAX_REQUESTS = 3000;

/** The requests under way at one endpoint. Slow tools would otherwise let them pile up. */
export class Workload {
  private readonly byCredential = new Map<string, number>();
  private total = 0;

  /** Gives false, and counts nothing, if they do not fit. */
  begin(credential: string, requests: number): boolean {
    const own = (this.byCredential.get(credential) ?? 0) + requests;
    if (own > MAX_REQUESTS_OF_CREDENTIAL || this.total + requests > MAX_REQUESTS) return false;
    if (requests > 0) this.byCredential.set(credential, own);
    this.total += requests;
    return true;
  }

  end(credential: string): void {
    const left = (this.byCredential.get(credential) ?? 0) - 1;
    if (left > 0) this.byCredential.set(credential, left);
    else this.byCredential.delete(credential);
    this.total--;
  }
}
