import { Pool } from 'undici';

export interface Http {
  /** Posts `body`, or gets if there is none. Rejects unless the answer is a 200. */
  send<Answer>(token: string, path: string, body?: object): Promise<Answer>;
  close(): Promise<void>;
}

/** As light a client as can be had, since it shares the machine with what it measures. */
export function connect(origin: string): Http {
  const pool = new Pool(origin);
  return {
    send: (token, path, body) =>
      new Promise((resolve, reject) => {
        const chunks: Buffer[] = [];
        let status = 0;
        pool.dispatch(
          {
            method: body ? 'POST' : 'GET',
            path,
            headers: ['authorization', `Bearer ${token}`, 'content-type', 'application/json'],
            body: body && JSON.stringify(body),
          },
          {
            onRequestStart: () => undefined,
            onResponseStart: (_, statusCode) => (status = statusCode),
            onResponseData: (_, chunk) => chunks.push(chunk),
            onResponseError: (_, error) => reject(error),
            onResponseEnd() {
              const text = Buffer.concat(chunks).toString();
              if (status === 200) resolve(JSON.parse(text));
              else reject(new Error(`${path} answered ${status}: ${text}`));
            },
          },
        );
      }),
    close: () => pool.destroy(),
  };
}
