/** Function words, and the pieces that contractions split into. `may` and `will` are names too. */
const STOP_WORDS = `a about above after again against all also am an and any anyone anything are
aren as at be because been before being below between both but by can cannot could couldn d did
didn do does doesn doing don done down during each either else ever for from further had hadn has
hasn have haven having he her here hers herself him himself his how however i if in into is isn it
its itself just ll m many me might more most much must my myself neither no nor not of off on once
only onto or other our ours ourselves out over please re s same shall she should shouldn so some
someone something such t than that the their theirs them themselves then there these they this
those through to too under until up upon us ve very was wasn we were weren what when where whether
which while who whom whose why with within without would wouldn you your yours yourself`;

/**
 * Forms that no stemmer joins to their word, each after that word. A question says "did she buy"
 * where the note says "bought". Forms that are also other words (left, saw, found) are not here.
 */
const IRREGULAR_FORMS = `become became, begin began begun, break broke broken, bring brought,
build built, buy bought, catch caught, child children, choose chose chosen, come came, deal dealt,
draw drew drawn, drink drank, drive drove driven, eat ate eaten, fall fell fallen, feel felt,
fight fought, fly flew flown, foot feet, forget forgot forgotten, freeze froze frozen,
get got gotten, give gave given, go went gone goes, grow grew grown, hear heard, hide hid hidden,
hold held, keep kept, know knew known, lend lent, lose lost, make made, man men, mean meant,
meet met, mouse mice, pay paid, ride rode ridden, run ran, say said, see seen, seek sought,
sell sold, send sent, show shown, sing sang sung, sleep slept, speak spoke spoken, spend spent,
stand stood, steal stole stolen, swim swam, take took taken, teach taught, tell told,
think thought, throw threw thrown, tooth teeth, understand understood, wake woke woken,
wear wore worn, win won, woman women, write wrote written`;

export const stopWords: ReadonlySet<string> = new Set(STOP_WORDS.split(/\s+/));

export const baseForms: ReadonlyMap<string, string> = new Map(
  IRREGULAR_FORMS.split(/,\s+/).flatMap((family) => {
    const [base = '', ...forms] = family.split(' ');
    return forms.map((form) => [form, base] as const);
  }),
);
