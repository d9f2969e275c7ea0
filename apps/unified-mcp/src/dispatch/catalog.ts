import type { Refusal } from '@hubu/contracts';
import { hasRole } from '@hubu/contracts/hub';
import { firstObstacle, type Conditions } from '@hubu/routing';
import type { Caller } from '../access/caller';
import type { Tool } from './tool';

/** The tools that a hub's connections bring. Neither method waits on an upstream. */
export interface MountedTools {
  find(caller: Caller, name: string): Promise<Tool | Refusal | undefined>;
  list(caller: Caller): Promise<Tool[]>;
}

/** The tools that exist, and which of them each caller is shown. */
export class Catalog {
  private readonly byName = new Map<string, Tool>();

  constructor(private readonly mounted: MountedTools) {}

  add(tools: readonly Tool[]): void {
    for (const tool of tools) {
      const { name } = tool.listing;
      if (this.byName.has(name)) throw new Error(`two tools are named ${name}`);
      this.byName.set(name, tool);
    }
  }

  /** A built-in tool. */
  find(name: string): Tool | undefined {
    return this.byName.get(name);
  }

  /** Built-in tools come first, so no upstream can shadow one. */
  async findFor(caller: Caller, name: string): Promise<Tool | Refusal | undefined> {
    return this.byName.get(name) ?? this.mounted.find(caller, name);
  }

  callable(conditions: Conditions): Tool[] {
    return [...this.byName.values()].filter(({ needs }) => !firstObstacle(needs, conditions));
  }

  /** People also see what is above their role, so that they know to ask for it. Agents do not. */
  async listFor(caller: Caller, conditions: Conditions): Promise<Tool[]> {
    return [...this.callable(conditions), ...(await this.mounted.list(caller))].filter(
      ({ role }) => !caller.agent || hasRole(caller.role, role),
    );
  }
}
