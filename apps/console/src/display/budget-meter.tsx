import type { Budget } from '@hubu/contracts/hubu';
import type { Money } from '@hubu/money';
import { Progress, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatMoney } from './format';

export function BudgetMeter({ budget }: { budget: Budget }): ReactNode {
  const { amount_limit: limit, consumed_amount: used, frozen_amount: held } = budget;
  const percent = ({ units }: Money): number =>
    Number((BigInt(units) * 1000n) / BigInt(limit.units)) / 10;
  return (
    <Stack gap={6}>
      <Text>
        <b>{formatMoney(budget.remaining_amount)}</b> left of {formatMoney(limit)}
      </Text>
      <Progress.Root aria-hidden>
        <Progress.Section value={percent(used)} />
        <Progress.Section value={percent(held)} color="indigo.3" />
      </Progress.Root>
      <Text size="sm" c="dimmed">
        {formatMoney(used)} spent · {formatMoney(held)} held
        {budget.status !== 'active' && ` · ${budget.status}`}
      </Text>
    </Stack>
  );
}
