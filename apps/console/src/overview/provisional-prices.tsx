import { harmless } from '@hubu/json';
import { Alert, Code, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { useHubu } from '../api/hubu';
import { LIVE } from '../api/use-pages';

const MAX_NAMED = 5;

export function ProvisionalPrices(): ReactNode {
  const models = useHubu('listProvisionalPrices', {}, LIVE).data?.models ?? [];
  if (models.length === 0) return null;
  const names = models
    .slice(0, MAX_NAMED)
    .map(({ model, provider }) => harmless(`${model} (${provider.display_name})`));
  const others = models.length - names.length;
  return (
    <Alert color="yellow" title="Charged at a provisional price">
      <Text size="sm" fw={600}>
        {names.join(', ')}
        {others > 0 && ` and ${others} more`}
      </Text>
      No price is known yet, so these calls are posted as cautious estimates. They are corrected
      when the price arrives, or when the operator gives it with <Code>hubu price set</Code>.
    </Alert>
  );
}
