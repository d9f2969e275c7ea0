import type { SpendTotal } from '@hubu/contracts/hubu';
import { Group, Text, UnstyledButton } from '@mantine/core';
import type { ReactNode } from 'react';
import { counted, formatMoney } from '../display/format';
import classes from './totals.module.css';

const CLASSES = { real: 'Billed', sandbox: 'Sandbox, not billed', mock: 'Mock, not billed' };

interface Props {
  totals: SpendTotal[];
  shown: SpendTotal;
  onChosen(kind: string): void;
}

export function kindOf(total: SpendTotal): string {
  return `${total.class} ${total.amount.currency}`;
}

/** Classes and currencies are never added together. Each has its total, and the chart shows one. */
export function Totals({ totals, shown, onChosen }: Props): ReactNode {
  if (totals.length === 1)
    return (
      <div>
        <Total {...shown} />
      </div>
    );
  return (
    <Group gap="xs" role="group" aria-label="Kind of spend">
      {totals.map((total) => (
        <UnstyledButton
          key={kindOf(total)}
          className={classes['total']}
          aria-pressed={total === shown}
          onClick={() => onChosen(kindOf(total))}
        >
          <Total {...total} />
        </UnstyledButton>
      ))}
    </Group>
  );
}

function Total(total: SpendTotal): ReactNode {
  return (
    <>
      <Text span display="block" fz={{ base: 20, sm: 26 }} fw={700} lh={1.25}>
        {formatMoney(total.amount)}
      </Text>
      <Text span size="sm" c="dimmed">
        {CLASSES[total.class]} · {counted(total.purchases, 'purchase')}
        {BigInt(total.estimated_amount.amount) > 0n &&
          ` · ${formatMoney(total.estimated_amount)} estimated`}
      </Text>
    </>
  );
}
