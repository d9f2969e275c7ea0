import { splitDecimal, toExact, type Currency } from '@hubu/money';
import { Text, Textarea, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { callHubu } from '../api/hubu';
import { ActionDialog } from '../forms/action-dialog';
import { AmountField, OnceKey } from '../forms/fields';

type Fields = Partial<Record<'cost' | 'reason' | 'evidence' | 'key', string>>;

export function CorrectCost({
  transactionId,
  currency,
}: {
  transactionId: string;
  currency: Currency;
}): ReactNode {
  return (
    <ActionDialog
      label="Correct the cost"
      submit="Post the correction"
      button={{ variant: 'default' }}
      run={({ cost = '', reason = '', evidence = '', key = '' }: Fields) =>
        callHubu('correctLedger', {
          transaction_id: transactionId,
          corrected_cost: toExact({ ...splitDecimal(cost.trim()), currency }),
          reason,
          evidence,
          correction_key: key,
        })
      }
    >
      <Text size="sm">The posting stays as it is. A new one adds or takes off the difference.</Text>
      <OnceKey name="key" />
      <AmountField name="cost" label="Right total" currency={currency} isCost data-autofocus />
      <TextInput name="reason" label="Reason" required />
      <Textarea
        name="evidence"
        label="Evidence"
        description="Such as the invoice's line."
        required
      />
    </ActionDialog>
  );
}
