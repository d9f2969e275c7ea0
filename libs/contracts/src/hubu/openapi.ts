import { openApiDocument, type OpenApiDocument } from '../openapi';
import { PRODUCT_VERSION } from '../version';
import { CAPABILITIES, CAPABILITY_HEADERS, type HubuAccess, type Requirement } from './access';
import { hubuErrorBody } from './errors';
import { hubuRoutes } from './routes';

export function hubuOpenApi(): Promise<OpenApiDocument> {
  return openApiDocument<HubuAccess>(hubuRoutes, {
    info: {
      title: 'Hubu',
      version: PRODUCT_VERSION,
      description: 'Budgets, policies, holds and an exact ledger for what agents spend.',
    },
    errorBody: hubuErrorBody,
    securitySchemes: {
      bearer: { type: 'http', scheme: 'bearer' },
      ...Object.fromEntries(
        CAPABILITIES.map((name) => [
          name,
          { type: 'apiKey', in: 'header', name: CAPABILITY_HEADERS[name] },
        ]),
      ),
    },
    describeAccess(access) {
      if (access === 'public') return { description: 'Needs no credential.', security: [] };
      // An alternative for a mix of keys only orders two refusals, and lets nobody in.
      const others = access.instead?.filter(({ besideAnyOf }) => !besideAnyOf) ?? [];
      const sentences = [
        `Credential: ${inWords(access)}.`,
        ...others.map((other) => `With ${other.whenAnyOf.join(' or ')}: ${inWords(other)}.`),
      ];
      const capabilities = new Set([access, ...others].map((need: Requirement) => need.capability));
      return {
        description: sentences.join(' '),
        security: [...capabilities].map((name) => ({ bearer: [], ...(name && { [name]: [] }) })),
      };
    },
  });
}

function inWords({ kinds, capability }: Requirement): string {
  const callers = [...kinds, 'installation'].join(' or ');
  return capability ? `${callers}, with the ${capability} capability` : callers;
}
