import { z } from 'zod';
import { listed, type Dialect } from './dialect';

const PRICES: Record<string, Record<string, bigint>> = {
  'gemini-3.1-flash-lite-image': { '1K': 33_600n },
  'gemini-3.1-flash-image': { '1K': 67_000n, '2K': 101_000n, '4K': 151_000n },
  'gemini-3-pro-image': { '1K': 134_000n, '2K': 134_000n, '4K': 240_000n },
};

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
    return { prompt: input[0].text, units: listed(PRICES[model]?.[response_format.image_size]) };
  },
  answer: ({ id, images }) => ({
    id,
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
