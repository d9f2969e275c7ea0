import { SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import { useHubuPages } from '../api/hubu';
import { LIVE } from '../api/use-pages';
import { LimitTable } from '../budgets/limit-table';
import { useLimits } from '../budgets/use-limits';
import { To } from '../display/link';
import { Page, Panel } from '../display/page';
import { FreezeNotice, FreezeSwitch } from '../freezes/freezes';
import { RequestTable } from '../requests/request-table';
import { FirstSteps } from './first-steps';
import { Health } from './health';
import { NeedsAPerson } from './needs-a-person';
import { ProvisionalPrices } from './provisional-prices';
import { Spend } from './spend';

export default function OverviewPage(): ReactNode {
  const requests = useHubuPages('listRequests', { limit: 5 }, (page) => page.requests, LIVE);
  const isNew = requests.query.data?.rows.length === 0;

  return (
    <Page title="Overview" actions={<FreezeSwitch />}>
      <FreezeNotice />
      <ProvisionalPrices />
      {isNew && <FirstSteps />}
      <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg">
        <NeedsAPerson />
        <Health />
      </SimpleGrid>
      {!isNew && <Spend />}
      <Limits />
      {!isNew && (
        <Panel title="Latest requests" actions={<To path="/authorizations">All requests</To>}>
          <RequestTable pages={{ query: requests.query, number: 1 }} empty="" />
        </Panel>
      )}
    </Page>
  );
}

function Limits(): ReactNode {
  return (
    <Panel title="Budgets and pools" description="Pools first, then the fullest budgets.">
      <LimitTable
        {...useLimits()}
        pageSize={8}
        empty="There is no budget yet, so nothing can be spent."
      />
    </Panel>
  );
}
