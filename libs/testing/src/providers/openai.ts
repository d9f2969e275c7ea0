import { z } from 'zod';
import { listed, type Dialect } from './dialect';

/** Dollars for a million tokens, and the text that a model writes beside its image. */
const MODELS: Record<string, { input: bigint; image: bigint; text?: bigint }> = {
  'gpt-image-1-mini': { input: 2n, image: 8n },
  'gpt-image-1': { input: 5n, image: 40n },
  'gpt-image-1.5': { input: 5n, image: 32n, text: 10n },
};
const IMAGE_TOKENS: Record<string, bigint> = { 'medium 1024x1024': 1056n };
const TEXT_TOKENS = 230n;

const request = z.strictObject({
  model: z.string(),
  prompt: z.string().max(32_000),
  n: z.literal(1),
  size: z.string(),
  quality: z.string(),
  output_format: z.enum(['png', 'jpeg', 'webp']).optional(),
});

export const openai: Dialect = {
  basePath: '/v1',
  submitPath: '/v1/images/generations',
  requestIdHeader: 'x-request-id',
  keyIn: ({ authorization }) => authorization?.replace('Bearer ', ''),
  read(body) {
    const { model, prompt, quality, size } = request.parse(body);
    const rates = MODELS[model];
    // The worst that a tokenizer can do, so that a hold that is too small shows.
    const input = BigInt(Buffer.byteLength(prompt) + 6);
    const image = listed(IMAGE_TOKENS[`${quality} ${size}`]);
    const text = rates?.text ? TEXT_TOKENS : 0n;
    const units =
      input * listed(rates?.input) + image * listed(rates?.image) + text * (rates?.text ?? 0n);
    const usage = {
      input_tokens: input,
      input_tokens_details: { image_tokens: 0, text_tokens: input },
      output_tokens: image + text,
      output_tokens_details: text ? { image_tokens: image, text_tokens: text } : undefined,
      total_tokens: input + image + text,
    };
    return { prompt, units, usage };
  },
  answer: ({ images, usage }) => ({
    created: Math.floor(Date.now() / 1000),
    data: images.map((image) => ({ b64_json: image.toString('base64') })),
    usage,
  }),
};
