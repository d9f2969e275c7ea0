import { z } from 'zod';
import type { RouteContract, RouteTable } from './route';
import { isSentObject } from './rules';

type JsonSchema = z.core.JSONSchema.JSONSchema;
type Describe = (schema: z.ZodType) => JsonSchema;

export interface ApiDescription<Access> {
  info: { title: string; version: string; description?: string };
  /** The body of every 4xx and 5xx. */
  errorBody: z.ZodType;
  securitySchemes: Record<string, object>;
  /** Any one of the `security` entries lets a caller in; none means that the route is public. */
  describeAccess(access: Access): { description: string; security: Record<string, string[]>[] };
}

export type OpenApiDocument = Record<'openapi' | 'info' | 'paths' | 'components', unknown>;

/** An OpenAPI 3.1 document. Each schema with a `title` becomes a shared component of that name. */
export async function openApiDocument<Access>(
  routes: RouteTable<Access>,
  api: ApiDescription<Access>,
): Promise<OpenApiDocument> {
  const schemas: Record<string, unknown> = {};
  // The input form also suits responses: it leaves their objects open to fields added later.
  const describe: Describe = (schema) => {
    const { $schema, ...described } = z.toJSONSchema(schema, { io: 'input', cycles: 'throw' });
    return shareTitled(described, schemas) as JsonSchema;
  };

  const paths: Record<string, Record<string, unknown>> = {};
  for (const [name, route] of Object.entries(routes)) {
    // In one go, a large table would hold up the service's requests for over 100 ms.
    await new Promise((resume) => setTimeout(resume));
    const path = (paths[route.path.replace(/:(\w+)/g, '{$1}')] ??= {});
    path[route.method.toLowerCase()] = {
      operationId: name,
      summary: route.summary,
      ...api.describeAccess(route.access),
      ...describeRequest(route, describe),
      responses: {
        [route.successStatus ?? 200]: {
          description: 'Success',
          ...content(describe(route.output)),
        },
        '4XX': { $ref: '#/components/responses/Refused' },
        '5XX': { $ref: '#/components/responses/Failed' },
      },
    };
  }

  const error = content(describe(api.errorBody));
  const responses = {
    Refused: { description: 'Refused; nothing was changed', ...error },
    Failed: { description: 'The outcome is unknown; resend the identical request', ...error },
  };
  const components = { schemas, responses, securitySchemes: api.securitySchemes };
  return { openapi: '3.1.0', info: api.info, paths, components };
}

/** One input object is spread over the path, and the query or the body. */
function describeRequest(route: RouteContract, describe: Describe): object {
  const input = describe(route.input);
  const inPath = (name: string): boolean => route.path.split('/').includes(`:${name}`);
  const isParameter = (name: string): boolean => route.method === 'GET' || inPath(name);
  const fields = Object.entries(input.properties ?? {}) as [string, JsonSchema][];

  const parameters = fields
    .filter(([name]) => isParameter(name))
    .map(([name, { description, ...schema }]) => ({
      name,
      in: inPath(name) ? 'path' : 'query',
      description,
      required: input.required?.includes(name) ?? false,
      // A list is one value with commas; a repeated key is refused.
      explode: schema.type === 'array' ? false : undefined,
      schema,
    }));
  if (route.method === 'GET') return { parameters };

  const body = {
    ...input,
    properties: Object.fromEntries(fields.filter(([name]) => !isParameter(name))),
    required: input.required?.filter((name) => !isParameter(name)),
  };
  return { parameters, requestBody: { required: true, ...content(body) } };
}

function content(schema: JsonSchema): object {
  return { content: { [schema.contentMediaType ?? 'application/json']: { schema } } };
}

/** Moves titled schemas into `shared`. A description stays behind, since each use has its own. */
function shareTitled(node: unknown, shared: Record<string, unknown>): unknown {
  if (Array.isArray(node)) return node.map((item) => shareTitled(item, shared));
  if (!isSentObject(node)) return node;

  const copy = Object.fromEntries(
    Object.entries(node).map(([key, value]) => [key, shareTitled(value, shared)]),
  );
  const { title, description, ...schema } = copy;
  if (typeof title !== 'string') return copy;
  if (JSON.stringify((shared[title] ??= schema)) !== JSON.stringify(schema)) {
    throw new Error(`two different schemas have the title ${title}`);
  }
  return { $ref: `#/components/schemas/${title}`, description };
}
