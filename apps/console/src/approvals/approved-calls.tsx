import type { ModelCalls } from '@hubu/contracts/hubu';
import { Text, type ButtonProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { callHubu } from '../api/hubu';
import { BudgetMeter } from '../budgets/budget-meter';
import { ActionDialog } from '../forms/action-dialog';

export function ApprovalMeter({ calls }: { calls: ModelCalls }): ReactNode {
  return <BudgetMeter budget={{ ...calls, amount_limit: calls.amount, status: 'active' }} />;
}

export function EndApproval({ id, button }: { id: string; button: ButtonProps }): ReactNode {
  return (
    <ActionDialog
      label="End now"
      title="End this approval"
      isDangerous
      button={button}
      run={() => callHubu('endApproval', { approval_request_id: id })}
    >
      <Text>Calls under way can finish. The agent's next call to the model asks again.</Text>
    </ActionDialog>
  );
}
