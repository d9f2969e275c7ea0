const REMOVED_LINE = '[line removed: it held a URL or what may be a secret]';

const SENSITIVE = [
  /[a-z]:\/\/|\bwww\./i,
  /\bbearer\s+\S{8}|\bauthorization["']?\s*[:=]/i,
  /(key|token|secret|passw(or)?d|credential|capability|cookie|signature)s?["']?\s*[:=]/i,
  /\bpassw(or)?d\s+(is|was)\b/i,
  /hubu:operation:/i,
  /\b(sk-|gh[opsu]_|github_pat_|xox[a-z]-|AKIA|AIza|eyJ)[\w-]{8}/,
  // Any long run with a digit or a capital in it, as tokens have and error codes do not.
  /(?<![\w+/-])(?=[a-z_+/-]*[\dA-Z])[\w+/-]{32}/,
];

const PUBLIC_HANDLE = /hubu:public-operation:v1:[a-f0-9]{32}\b/g;

export function isSensitive(line: string): boolean {
  const rest = line.replace(PUBLIC_HANDLE, '');
  return SENSITIVE.some((pattern) => pattern.test(rest));
}

/** Replaces whole lines, since cutting a secret out of one can leave a part of it behind. */
export function scrub(text: string): { text: string; removed: number } {
  let insideKey = false;
  let removed = 0;
  const lines = text.split(/\r\n|[\r\n]/).map((line) => {
    insideKey ||= line.includes('-----BEGIN');
    const hide = insideKey || isSensitive(line);
    insideKey &&= !line.includes('-----END');
    if (hide) removed++;
    // A control character could redraw the terminal that shows the preview.
    return hide ? REMOVED_LINE : line.replace(/\p{Cc}/gu, ' ');
  });
  return { text: lines.join('\n'), removed };
}
