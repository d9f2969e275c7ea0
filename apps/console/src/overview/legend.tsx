import { ATTO_SCALE, type Currency } from '@hubu/money';
import { ColorSwatch, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { midnight, shownCost } from '../display/format';
import { Amount } from '../display/values';
import type { Series } from './series';

interface Props {
  series: Series[];
  currency: Currency;
  days: string[];
  /** The one day to show, in place of them all. */
  day: number | null;
}

export function Legend({ series, currency, days, day }: Props): ReactNode {
  const date = day === null ? undefined : days[day];
  const amountOf = ({ total, amounts }: Series): bigint =>
    day === null ? total : (amounts[day] ?? 0n);
  return (
    <Stack gap={6} w={{ sm: 280 }} aria-live={date ? 'polite' : 'off'}>
      <Text size="xs" c="dimmed" fw={600}>
        {date
          ? new Date(midnight(date)).toLocaleDateString(undefined, { dateStyle: 'medium' })
          : `Last ${days.length} days`}
      </Text>
      {series.map((each) => (
        <Group key={each.key} gap="xs" wrap="nowrap">
          <ColorSwatch color={each.color} size={10} withShadow={false} />
          <Text inherit truncate flex={1} title={each.name}>
            {each.name}
          </Text>
          <Amount of={shownCost({ amount: amountOf(each), scale: ATTO_SCALE, currency })} />
        </Group>
      ))}
    </Stack>
  );
}
