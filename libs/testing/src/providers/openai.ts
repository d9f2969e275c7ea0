import { z } from 'zod';
import { listed, type Dialect } from './dialect';

const PRICES: Record<string, bigint> = {
  'gpt-image-1-mini medium 1024x1024': 11_000n,
  'gpt-image-1 medium 1024x1024': 42_000n,
  'gpt-image-1.5 medium 1024x1024': 34_000n,
};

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
    return { prompt, units: listed(PRICES[`${model} ${quality} ${size}`]) };
  },
  answer: ({ images }) => ({
    created: Math.floor(Date.now() / 1000),
    data: images.map((image) => ({ b64_json: image.toString('base64') })),
  }),
};
