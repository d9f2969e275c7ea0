import { useState } from 'react';

/** What is being typed over `value`. It is dropped when `value` changes, as it does on Back. */
export function useDraft(value: string): [string, (typed: string) => void] {
  const [draft, setDraft] = useState({ over: value, typed: value });
  if (draft.over !== value) setDraft({ over: value, typed: value });
  return [draft.typed, (typed) => setDraft({ over: value, typed })];
}
