import { z } from 'zod';
import { listed, type Dialect } from './dialect';

const PRICES: Record<string, Record<string, bigint>> = {
  'gemini-3.1-flash-lite-image': { '1K': 33_600n },
  'gemini-3.1-flash-image': { '1K': 67_000n, '2K': 101_000n, '4K': 151_000n },
  'gemini-3-pro-image': { '1K': 134_000n, '2K': 134_000n, '4K': 240_000n },
};

/** Billed by the token, in dollars for a million. The models above bill their listed price alone. */
const METERED = { model: 'gemini-3-pro-image-preview', input: 2n, text: 12n, image: 120n };
const IMAGE_TOKENS: Record<string, bigint> = { '1K': 1120n, '2K': 1120n, '4K': 2000n };
const TEXT_TOKENS = 90n;
const THOUGHT_TOKENS = 310n;

const request = z.strictObject({
  model: z.string(),
  input: z.tuple([z.strictObject({ type: z.literal('text'), text: z.string() })]),
  response_format: z.strictObject({
    type: z.literal('image'),
    image_size: z.string(),
    aspect_ratio: z.string().optional(),
  }),
});

export const gemini: Dialect = {
  basePath: '',
  submitPath: '/v1beta/interactions',
  requestIdHeader: 'x-goog-request-id',
  keyIn: (headers) => headers['x-goog-api-key'],
  read(body) {
    const { model, input, response_format } = request.parse(body);
    const prompt = input[0].text;
    const read = BigInt(Buffer.byteLength(prompt));
    const image = listed(IMAGE_TOKENS[response_format.image_size]);
    const usage = {
      total_input_tokens: read,
      total_output_tokens: image + TEXT_TOKENS,
      output_tokens_by_modality: [{ modality: 'image', tokens: image }],
      total_thought_tokens: THOUGHT_TOKENS,
      total_tokens: read + image + TEXT_TOKENS + THOUGHT_TOKENS,
    };
    const units =
      model === METERED.model
        ? read * METERED.input +
          image * METERED.image +
          (TEXT_TOKENS + THOUGHT_TOKENS) * METERED.text
        : listed(PRICES[model]?.[response_format.image_size]);
    return { prompt, units, usage };
  },
  answer: ({ id, images, usage }) => ({
    id,
    usage,
    status: 'completed',
    steps: [
      { type: 'thought', summary: [{ type: 'text', text: 'Composing the picture.' }] },
      {
        type: 'model_output',
        content: [
          { type: 'text', text: 'Here it is.' },
          ...images.map((image) => ({
            type: 'image',
            mime_type: 'image/png',
            data: image.toString('base64'),
          })),
        ],
      },
    ],
  }),
};
