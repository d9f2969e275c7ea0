import { PasswordInput } from '@mantine/core';
import type { ReactNode } from 'react';

export function NewPassword(): ReactNode {
  return (
    <PasswordInput
      name="password"
      label="New password"
      description="At least 12 characters"
      autoComplete="new-password"
      minLength={12}
      size="md"
      required
      withAsterisk={false}
    />
  );
}
