import assert from 'node:assert/strict';
import { findChromium, startStack, TestCaller, typicalPurchase, type Stack } from '@hubu/testing';
import { chromium, type Page } from 'playwright-core';
import { round, type Scenario } from '../figure';
import { openFilledMarket } from '../load/filled-market';
import type { Buyer } from '../load/purchases';
import { percentile, timeMs } from '../load/timing';

const SAMPLES = 5;
const WAITING = 25;
const BYTES_LOADED = `performance.getEntries()
  .filter((entry) => !entry.name.includes('/api/'))
  .reduce((sum, entry) => sum + (entry.encodedBodySize ?? 0), 0)`;

/** A page is usable once nothing on it is loading, and it shows each of these. */
type Visit = [name: string, path: string, ...selectors: string[]];

export const consolePages: Scenario = {
  summary: "the console's pages in Chromium, on a large SQLite store of 500 agents",
  async run(run) {
    const executablePath = findChromium();
    assert.ok(executablePath, 'this needs Chromium on the PATH');
    const market = await openFilledMarket(run, 'sqlite', run.operations);
    await market.service.stop();
    const env = { hubu: { HUBU_DATABASE_URL: market.databaseUrl } };
    const stack = await startStack({ without: ['gongbu'], env });
    run.atEnd(() => stack.stop());
    const visits = await prepareVisits(stack, market.buyers[0] as Buyer);
    const browser = await chromium.launch({ executablePath });
    run.atEnd(() => browser.close());
    const page = await browser.newPage();

    const { url } = await stack.cliJson<{ url: string }>(['open', '--print']);
    const [, , ...overview] = visits[0] as Visit;
    const firstMs = await timeMs(() => show(page, url, overview));
    run.report({
      name: 'first load, with the overview and its chart, gzipped',
      value: (await page.evaluate<number>(BYTES_LOADED)) / 1000,
      unit: 'KB',
      atMost: 300,
      basis: `${round(firstMs)} ms, with sign-in and every cache cold`,
    });

    for (const [name, path, ...selectors] of visits) {
      const times: number[] = [];
      while (times.length < SAMPLES) {
        await page.goto('about:blank');
        times.push(await timeMs(() => show(page, stack.hub.url + path, selectors)));
      }
      run.report({
        name: `${name}, from its address to usable`,
        value: percentile(times, 0.5),
        unit: 'ms',
        atMost: 1000,
        basis: `slowest of ${SAMPLES}: ${round(percentile(times, 1))} ms`,
      });
    }
  },
};

async function show(page: Page, url: string, selectors: string[]): Promise<void> {
  await page.goto(url, { waitUntil: 'commit' });
  // Checked on every frame: a locator backs off, which would add up to half a second.
  await page.evaluate(`new Promise(function check(resolve, reject) {
    const isUsable =
      ${JSON.stringify(selectors)}.every((selector) => document.querySelector('main ' + selector)) &&
      !document.querySelector('[aria-label=Loading]') &&
      ![...document.querySelectorAll('td')].some((cell) => cell.textContent.startsWith('agt_'));
    if (isUsable) resolve();
    else if (performance.now() > 30000) reject(new Error(location.pathname + ' never loaded'));
    else requestAnimationFrame(() => check(resolve, reject));
  })`);
}

/** Fills the two queues, which the stored purchases leave empty. */
async function prepareVisits(stack: Stack, buyer: Buyer): Promise<Visit[]> {
  const hubu = new TestCaller(stack.hubu.url, stack.profile.hubu_auth_token);
  const { agentId, accountId, budgetId } = buyer;
  for (let count = 0; count < WAITING; count++) {
    await hubu.call('authorize', { ...typicalPurchase.authorize(accountId), amount: '6' });
    const { auth_token_id } = await hubu.call('authorize', typicalPurchase.authorize(accountId));
    const { claim_id } = await hubu.call('claim', typicalPurchase.claim(accountId, auth_token_id));
    await hubu.call('reportClaim', { claim_id, reason: 'the provider did not answer' });
  }
  const { transactions } = await hubu.call('listLedger', { limit: 1 });
  const { policy_id } = await hubu.call('showPolicy', {});
  const rows = (count: number): string => `tbody tr:nth-child(${count})`;
  return [
    ['overview', '/', 'canvas', rows(8)],
    ['inbox', '/inbox', rows(20)],
    ['reconciliation', '/reconciliation', rows(WAITING)],
    ['ledger', '/ledger', rows(25)],
    ["an agent's ledger", `/ledger?agent=${agentId}`, rows(1)],
    ['authorizations', '/authorizations', rows(25)],
    ['a timeline', `/authorizations/${transactions[0]?.authorization_id}`, 'figure'],
    ['agents', '/agents', rows(25), 'td[data-kind=amount] span'],
    ['an agent', `/agents/${agentId}`, rows(5)],
    ['budgets', '/budgets', rows(25)],
    ['a budget', `/budgets/${budgetId}`, rows(1)],
    ['policies', '/policies', rows(1)],
    ['the policy editor', `/policies/${policy_id}`, 'textarea'],
  ];
}
