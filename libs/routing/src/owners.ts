import { routingFixture } from './fixture';

type Route = (typeof routingFixture.tools)[number];

export type CoreToolName = Route['name'];
export type ToolOwner = Route['owner'];

const owners = new Map<string, ToolOwner>(
  routingFixture.tools.map(({ name, owner }) => [name, owner]),
);

/** Only the exact name counts. A prefix says nothing: the router owns six `hubu_` tools. */
export function ownerOf(name: string): ToolOwner | undefined {
  return owners.get(name);
}
