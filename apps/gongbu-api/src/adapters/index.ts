import type { Adapter } from './adapter';
import { flux } from './flux';
import { gemini } from './gemini';
import { openai } from './openai';
import { sandbox } from './sandbox';

export const ADAPTERS: readonly Adapter[] = [sandbox, gemini, flux, openai];
