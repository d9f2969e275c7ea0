import { OPENAI_SCOPE } from '@hubu/contracts/hubu';
import { z } from 'zod';
import { parseAnswer, submit } from '../calls/exchange';
import { inlineImage } from '../calls/inline-images';
import { pricedPerImage, SQUARE_SIZES, type Adapter } from './adapter';

const imagesResponse = z.object({ data: z.array(z.object({ b64_json: inlineImage })) });

export const openai: Adapter = {
  name: 'openai',
  id: 'openai_image',
  scope: OPENAI_SCOPE,
  transport: 'synchronous',
  costBasis: 'frozen_quote',
  timeoutMs: 180_000,
  sizes: { '1k': SQUARE_SIZES['1k'], '2k': SQUARE_SIZES['2k'] },
  options: ['output_format'],
  defaults: {
    baseUrl: 'https://api.openai.com/v1',
    maxAmount: '0.50',
    models: [
      pricedPerImage('gpt-image-1-mini', { '1k': '0.011' }),
      pricedPerImage('gpt-image-1', { '1k': '0.042' }),
      pricedPerImage('gpt-image-1.5', { '1k': '0.034' }),
    ],
  },

  async generate(call, { model, input, width, height }) {
    const answer = await submit(
      {
        url: `${call.baseUrl}/images/generations`,
        headers: { authorization: `Bearer ${call.key}` },
        deadline: call.deadline,
      },
      {
        model,
        prompt: input.prompt,
        n: 1,
        size: `${width}x${height}`,
        // Left out, the provider would choose the quality, and with it the price.
        quality: 'medium',
        output_format: input.output_format,
      },
    );
    call.accepted({ requestId: answer.header('x-request-id') });

    await answer.read(async (bytes) => {
      for (const { b64_json } of parseAnswer(imagesResponse, bytes).data) {
        await call.keep(b64_json);
      }
    });
  },
};
