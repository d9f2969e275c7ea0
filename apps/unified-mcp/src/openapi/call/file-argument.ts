import { exactlyOne, rule } from '@hubu/contracts';
import { z } from 'zod';

/** How a tool's arguments, which are JSON, carry a file. */
export const fileArgument = z
  .strictObject({
    text: z.string().optional().describe("The file's content, if it is text."),
    base64: z.base64().optional().describe('Its bytes, instead of text.'),
    filename: z.string().max(255).optional(),
    content_type: z
      .string()
      .regex(/^[ -~]+$/, 'must be a media type, such as image/png')
      .optional(),
  })
  .check(rule((file) => exactlyOne(file, 'text', 'base64')));
