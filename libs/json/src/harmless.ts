// Controls move the cursor or start escape sequences; the rest reorder or break a line.
const ACTS_ON_DISPLAY = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/**
 * One line of anyone's text, with each character that a terminal or page would act on spelled out.
 * The spelling is JSON's, so a line of JSON keeps its meaning.
 */
export function harmless(text: string): string {
  return text.replace(ACTS_ON_DISPLAY, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
