import { totalsOf, unnamedEvent, vectorOf, type Answer, type AnswerFormat } from './answer';

export const generateContent: AnswerFormat = {
  whole: (answer) => lastPiece(answer, answer.pieces.join('')),

  events(answer) {
    const { pieces, used } = answer;
    const earlier = pieces.slice(0, -1).map((text) => ({
      ...head(answer),
      candidates: [candidate(text)],
      usageMetadata: { promptTokenCount: totalsOf(used).input },
    }));
    return [...earlier, lastPiece(answer, pieces.at(-1) ?? '')].map(unnamedEvent);
  },
};

export const embedContent: AnswerFormat = {
  whole({ used, request }) {
    const embed = (asked: Answer['request'] | null): object => ({
      values: [...vectorOf((asked?.['content'] as { parts?: unknown } | undefined)?.parts)],
    });
    const { requests } = request;
    const promptTokenDetails = [{ modality: 'TEXT', tokenCount: used.input }];
    return {
      ...(Array.isArray(requests)
        ? { embeddings: requests.map(embed) }
        : { embedding: embed(request) }),
      usageMetadata: { promptTokenCount: used.input, promptTokenDetails },
    };
  },
  events: (answer) => [unnamedEvent(embedContent.whole(answer))],
};

function head({ id, model }: Answer): object {
  return { responseId: id, modelVersion: model };
}

function candidate(text: string, calls: Answer['calls'] = []): object {
  const called = calls.map(({ name, input }) => ({ functionCall: { name, args: input } }));
  return { index: 0, content: { role: 'model', parts: [{ text }, ...called] } };
}

function lastPiece(answer: Answer, text: string): object {
  const { used, calls, isCutShort } = answer;
  const finishReason = isCutShort ? 'MAX_TOKENS' : 'STOP';
  const { input, output } = totalsOf(used);
  const groundingMetadata = used.searches
    ? { webSearchQueries: Array.from({ length: used.searches }, (_, index) => `query ${index}`) }
    : undefined;
  return {
    ...head(answer),
    candidates: [{ ...candidate(text, calls), finishReason, groundingMetadata }],
    usageMetadata: {
      promptTokenCount: input,
      cachedContentTokenCount: used.cacheRead,
      candidatesTokenCount: used.output,
      thoughtsTokenCount: used.reasoning,
      totalTokenCount: input + output,
      serviceTier: used.tier,
    },
  };
}
