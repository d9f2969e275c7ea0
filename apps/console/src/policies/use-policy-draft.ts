import type { AppliedPolicy, HubuOutput } from '@hubu/contracts/hubu';
import { POLICY_TEMPLATE } from '@hubu/policy';
import { useState } from 'react';

export type Stored = HubuOutput<'exportPolicy'>;
export type Base = Pick<AppliedPolicy, 'declarative_key' | 'revision'>;

interface PolicyDraft {
  text: string;
  /** What it grew from. That stays put when the page is read again, so that nobody's change is lost. */
  base?: Base;
  isEdited: boolean;
  edit(text: string): void;
  discard(): void;
  markApplied(applied: Base, text: string): void;
}

/** The template's first line tells how to use it from a terminal. */
const NEW_POLICY = POLICY_TEMPLATE.slice(POLICY_TEMPLATE.indexOf('\n') + 1);

/** The tab keeps a draft through another page, a reload or a new sign-in. */
export function usePolicyDraft(stored: Stored | undefined): PolicyDraft {
  const [{ base, saved }, setStart] = useState<{ base?: Base; saved: string }>({
    base: stored,
    saved: stored?.policy_yaml ?? NEW_POLICY,
  });
  const key = `hubu.policy-draft.${base ? `${base.declarative_key}.${base.revision}` : 'new'}`;
  const [text, setText] = useState(sessionStorage.getItem(key) ?? saved);
  function edit(typed: string): void {
    setText(typed);
    sessionStorage.setItem(key, typed);
  }
  return {
    text,
    base,
    isEdited: text !== saved,
    edit,
    discard: () => edit(saved),
    markApplied(applied, appliedText) {
      sessionStorage.removeItem(key);
      setStart({ base: applied, saved: appliedText });
    },
  };
}
