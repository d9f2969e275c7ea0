import { execFileSync } from 'node:child_process';
import { z } from 'zod';
import { gongbuError, gongbuOpenApi } from './gongbu';
import { hubuOpenApi, hubuRoutes } from './hubu';
import { openApiDocument } from './openapi';

/** The validator is an ES module that reads its own files, so it gets a process of its own. */
function validateAll(documents: unknown[]) {
  const script = `
    import { json } from 'node:stream/consumers';
    import { Validator } from '@seriousme/openapi-schema-validator';
    const results = [];
    for (const document of await json(process.stdin)) {
      results.push(await new Validator().validate(document));
    }
    console.log(JSON.stringify(results));`;
  const input = JSON.stringify(documents);
  return JSON.parse(
    execFileSync(process.execPath, ['--input-type=module', '-e', script], { input }).toString(),
  );
}

const plain = {
  info: { title: 'Other', version: '1' },
  errorBody: gongbuError,
  securitySchemes: {},
  describeAccess: () => ({ description: '', security: [] }),
};

let document: ReturnType<typeof JSON.parse>;
let paths: typeof document;
let components: typeof document;

beforeAll(async () => {
  document = JSON.parse(JSON.stringify(await hubuOpenApi()));
  ({ paths, components } = document);
});

const schemaOf = (part: (typeof paths)[string]) => part.content['application/json'].schema;

test('a real validator accepts the documents, and rejects one with a missing component', async () => {
  const broken = { ...document, components: { ...components, schemas: {} } };
  expect(validateAll([document, await gongbuOpenApi(), broken])).toEqual([
    { valid: true },
    { valid: true },
    expect.objectContaining({ valid: false }),
  ]);
});

test('every route is one operation', () => {
  const operations = Object.values<object>(paths).flatMap(Object.values);
  expect(operations.map(({ operationId }) => operationId).sort()).toEqual(
    Object.keys(hubuRoutes).sort(),
  );
});

test('a path parameter is not repeated in the body', () => {
  const { parameters, requestBody } = paths['/budgets/{budget_id}/versions'].post;
  expect(parameters).toMatchObject([{ name: 'budget_id', in: 'path', required: true }]);
  expect(schemaOf(requestBody).required).toEqual(['expected_revision']);
  expect(schemaOf(requestBody).properties).not.toHaveProperty('budget_id');
});

test('a query list is written with commas', () => {
  expect(paths['/governance/records'].get.parameters).toContainEqual(
    expect.objectContaining({ name: 'outcomes', in: 'query', required: false, explode: false }),
  );
});

test('security follows the access table', () => {
  expect(paths['/health'].get.security).toEqual([]);
  expect(paths['/spend/approval/resolve'].post.security).toEqual([{ bearer: [], approval: [] }]);
  expect(paths['/spend/executor/settle'].post.security).toEqual([
    { bearer: [] },
    { bearer: [], reconciliation: [] },
  ]);
});

test('titled shapes are shared', () => {
  expect(schemaOf(paths['/spend'].post.responses[200])).toEqual({
    $ref: '#/components/schemas/Decision',
  });
  expect(components.schemas.Hold.properties.amount).toEqual({ $ref: '#/components/schemas/Money' });
});

test('two shapes cannot take one title', async () => {
  const output = z.object({
    a: z.string().meta({ title: 'Same' }),
    b: z.int().meta({ title: 'Same' }),
  });
  const routes = { clash: { ...hubuRoutes.getHealth, output } };
  await expect(openApiDocument(routes, plain)).rejects.toThrow('title Same');
});
