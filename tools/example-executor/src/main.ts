import { createExecutorClient } from '@hubu/client';
import { paidSearch } from './paid-search';

const USAGE = 'usage: EXECUTOR_TOKEN=… PROVIDER_URL=… main.ts AUTH_TOKEN_ID QUERY';

async function main(): Promise<void> {
  const [tokenId, query] = process.argv.slice(2);
  const {
    EXECUTOR_TOKEN: token,
    PROVIDER_URL: providerUrl,
    HUBU_URL: baseUrl = 'http://127.0.0.1:8787',
    ATTEMPTS_FOLDER: attemptsFolder = 'attempts',
  } = process.env;
  if (!tokenId || !query || !token || !providerUrl) throw new Error(USAGE);

  const hubu = createExecutorClient({ baseUrl, token });
  const results = await paidSearch({ hubu, providerUrl, attemptsFolder }, tokenId, query);
  for (const result of results) process.stdout.write(`${result}\n`);
}

main().catch((error: Error) => {
  process.stderr.write(`${error.message}\n`);
  process.exitCode = 1;
});
