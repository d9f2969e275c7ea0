export interface Passage {
  /** The headings above it, outermost first. */
  heading: string;
  content: string;
}

export const MAX_PASSAGE_LENGTH = 1600;
/** No document of the allowed length gives more, since later headings then count as text. */
export const MAX_PASSAGES = 4096;
const MAX_SECTIONS = 2000;
const MAX_HEADING_LINE = 200;

/** Where to end a passage, best first. */
const BREAKS = [/\n[ \t\r]*\n/g, /[.!?]\s|[。！？]/g, /\n/g, /\s/g];

interface Heading {
  level: number;
  text: string;
}

/** Splits Markdown at its headings, and a long section into even parts. Never gives none. */
export function passagesOf(content: string): Passage[] {
  const passages = sectionsOf(content).flatMap(({ heading, content: text }) =>
    partsOf(text).map((part) => ({ heading, content: part })),
  );
  return passages.length > 0 ? passages : [{ heading: '', content: '' }];
}

function sectionsOf(content: string): Passage[] {
  const sections: Passage[] = [];
  let path: Heading[] = [];
  let lines: string[] = [];
  let fence: string | undefined;

  const close = (nextLevel: number): void => {
    const last = path.at(-1);
    // A heading with nothing under it would otherwise be in no passage.
    const text = lines.join('\n').trim() || (last && last.level >= nextLevel ? last.text : '');
    if (text) sections.push({ heading: path.map((step) => step.text).join(' > '), content: text });
    lines = [];
  };

  for (const line of content.split(/\r\n|\r|\n/)) {
    const marks = /^ {0,3}(`{3,}(?!.*`)|~{3,})/.exec(line.slice(0, MAX_HEADING_LINE))?.[1];
    const mayOpen = !fence && sections.length < MAX_SECTIONS;
    const heading = mayOpen ? (hashedHeading(line) ?? takeUnderlined(line, lines)) : undefined;
    if (marks && (!fence || marks.startsWith(fence))) fence = fence ? undefined : marks;
    if (heading) {
      close(heading.level);
      path = [...path.filter(({ level }) => level < heading.level), heading];
    } else lines.push(line);
  }
  close(0);
  return sections;
}

function hashedHeading(line: string): Heading | undefined {
  if (line.length > MAX_HEADING_LINE) return undefined;
  const [, hashes, text] = /^ {0,3}(#{1,6})\s+(\S.*?)(?:\s+#+)?\s*$/.exec(line) ?? [];
  return hashes && text ? { level: hashes.length, text } : undefined;
}

/** Takes the line before an underline out of `before`, if it stands alone. */
function takeUnderlined(line: string, before: string[]): Heading | undefined {
  if (!/^(={3,}|-{3,})\s*$/.test(line)) return undefined;
  const text = before.at(-1)?.trim();
  if (!text || text.length > MAX_HEADING_LINE || before.at(-2)?.trim()) return undefined;
  before.pop();
  return { level: line.startsWith('=') ? 1 : 2, text };
}

function partsOf(text: string): string[] {
  const parts: string[] = [];
  let rest = text;
  while (rest.length > MAX_PASSAGE_LENGTH) {
    const evenLength = rest.length / Math.ceil(rest.length / MAX_PASSAGE_LENGTH);
    const end = breakNear(rest.slice(0, MAX_PASSAGE_LENGTH), evenLength);
    parts.push(rest.slice(0, end).trim());
    rest = rest.slice(end).trimStart();
  }
  return [...parts, rest].filter(Boolean);
}

function breakNear(window: string, wanted: number): number {
  for (const pattern of BREAKS) {
    const [nearest] = [...window.matchAll(pattern)]
      .map((match) => match.index + match[0].length)
      .filter((end) => end >= wanted * 0.75)
      .sort((first, second) => Math.abs(first - wanted) - Math.abs(second - wanted));
    if (nearest) return nearest;
  }
  // The window may end halfway through a character.
  return window.isWellFormed() ? window.length : window.length - 1;
}
