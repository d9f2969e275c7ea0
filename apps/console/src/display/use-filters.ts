import type { ChangeEvent } from 'react';
import { useSearchParams } from 'react-router';

interface Filter {
  value: string;
  onChange(event: ChangeEvent<HTMLInputElement | HTMLSelectElement>): void;
}

/** Filters live in the address, so that a link, a reload and Back keep them. */
export function useFilters(): (name: string) => Filter {
  const [params, setParams] = useSearchParams();
  return (name) => ({
    value: params.get(name) ?? '',
    onChange({ currentTarget: { value } }) {
      const next = new URLSearchParams(params);
      if (value) next.set(name, value);
      else next.delete(name);
      setParams(next, { replace: true });
    },
  });
}
