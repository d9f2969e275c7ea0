import { GEMINI_SCOPE } from '@hubu/contracts/hubu';
import { z } from 'zod';
import { parseAnswer, submit } from '../calls/exchange';
import { inlineImage } from '../calls/inline-images';
import { pricedPerImage, SQUARE_SIZES, type Adapter } from './adapter';

const content = z.object({ type: z.string(), data: inlineImage.optional() });

const interaction = z.object({
  id: z.string().optional(),
  steps: z.array(z.object({ type: z.string(), content: z.unknown().optional() })),
});

export const gemini: Adapter = {
  name: 'gemini',
  id: 'gemini_developer_image',
  scope: GEMINI_SCOPE,
  transport: 'synchronous',
  costBasis: 'frozen_quote',
  timeoutMs: 30_000,
  sizes: SQUARE_SIZES,
  options: ['aspect_ratio'],
  defaults: {
    baseUrl: 'https://generativelanguage.googleapis.com',
    maxAmount: '0.50',
    models: [
      pricedPerImage('gemini-3.1-flash-lite-image', { '1k': '0.0336' }),
      pricedPerImage('gemini-3.1-flash-image', { '1k': '0.067', '2k': '0.101', '4k': '0.151' }),
      pricedPerImage('gemini-3-pro-image', { '1k': '0.134', '2k': '0.134', '4k': '0.24' }),
    ],
  },

  async generate(call, { model, input }) {
    const url = `${call.baseUrl.replace(/\/v1beta$/, '')}/v1beta/interactions`;
    const answer = await submit(
      { url, headers: { 'x-goog-api-key': call.key }, deadline: call.deadline },
      {
        model,
        input: [{ type: 'text', text: input.prompt }],
        response_format: {
          type: 'image',
          image_size: input.image_size.toUpperCase(),
          aspect_ratio: input.aspect_ratio,
        },
      },
    );
    call.accepted({ requestId: answer.header('x-goog-request-id') });

    await answer.read(async (bytes) => {
      const { id, steps } = parseAnswer(interaction, bytes);
      call.accepted({ requestId: id });
      // Other steps, such as thoughts, can hold draft images.
      const output = steps
        .filter(({ type }) => type === 'model_output')
        .flatMap((step) => z.array(content).safeParse(step.content).data ?? []);
      for (const { type, data } of output) {
        if (type === 'image' && data) await call.keep(data);
      }
    });
  },
};
