import type { TextInputProps } from '@mantine/core';
import { useState } from 'react';

interface Search {
  field: TextInputProps;
  /** What is typed, trimmed and in lower case. As a table's key, it returns to the first page. */
  words: string;
  finds(...texts: (string | null | undefined)[]): boolean;
}

/** Narrows rows that are all at hand. */
export function useSearch(): Search {
  const [typed, setTyped] = useState('');
  const words = typed.trim().toLowerCase();
  return {
    field: {
      type: 'search',
      value: typed,
      onChange: (event) => setTyped(event.currentTarget.value),
    },
    words,
    finds: (...texts) => texts.join(' ').toLowerCase().includes(words),
  };
}
