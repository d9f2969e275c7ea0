import type { Fact } from '@hubu/contracts/hub';
import { harmless } from '@hubu/json';
import type { ReactNode } from 'react';
import classes from './facts.module.css';

/** Leaves out what is not known. */
export function factsFrom(texts: Record<string, string | null | undefined>): Fact[] {
  return Object.entries(texts).flatMap(([label, text]) => (text ? [{ label, text }] : []));
}

export function Facts({ facts }: { facts: Fact[] }): ReactNode {
  return (
    <dl className={classes['facts']}>
      {facts.map(({ label, text }, index) => (
        <div key={index}>
          <dt>{label}</dt>
          <dd>{harmless(text)}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Text that an agent wrote: never markup or a link, with anything that would reorder it spelled out. */
export function AgentText({
  facts,
  caption,
  isCode,
}: {
  facts: Fact[];
  caption: ReactNode;
  isCode?: boolean;
}): ReactNode {
  return (
    <figure className={classes['agent']} data-code={isCode}>
      <figcaption>{caption}</figcaption>
      <dl>
        {facts.map(({ label, text }) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              {text
                .replace(/\r?\n$/, '')
                .split(/\r?\n/)
                .map((line, index) => (
                  <div key={index}>{harmless(line)}</div>
                ))}
            </dd>
          </div>
        ))}
      </dl>
    </figure>
  );
}
