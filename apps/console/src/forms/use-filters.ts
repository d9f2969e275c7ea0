import type { SyntheticEvent } from 'react';
import { useSearchParams } from 'react-router';

interface Filter {
  value: string;
  onChange(event: SyntheticEvent<HTMLInputElement | HTMLSelectElement>): void;
}

/** Filters live in the address, so that a link, a reload and Back keep them. */
export function useFilters(): (name: string) => Filter {
  const [params, setParams] = useSearchParams();
  return (name) => ({
    value: params.get(name) ?? '',
    onChange({ currentTarget: { value } }) {
      // `params` lags until the page is drawn again, so a quick second change would undo the first.
      const next = new URLSearchParams(location.search);
      if (value) next.set(name, value);
      else next.delete(name);
      setParams(next, { replace: true });
    },
  });
}
