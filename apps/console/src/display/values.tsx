import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatMoney, formatTime, type Shown } from './format';
import classes from './values.module.css';

export function Amount({ of }: { of: Shown }): ReactNode {
  return <span className={classes['figure']}>{formatMoney(of)}</span>;
}

export function Time({ at }: { at: string }): ReactNode {
  return (
    <time className={classes['figure']} dateTime={at} title={at}>
      {formatTime(at)}
    </time>
  );
}

export function Status({ color, children }: { color: string; children: ReactNode }): ReactNode {
  return (
    <Badge variant="dot" color={`${color}.6`} tt="none" fw={600} fz="xs" miw="max-content">
      {children}
    </Badge>
  );
}

/** How many things wait. */
export function Count({ children }: { children: string }): ReactNode {
  return (
    <Badge component="span" color="yellow.4" c="dark.9" fz="xs" px={8}>
      {children}
    </Badge>
  );
}
