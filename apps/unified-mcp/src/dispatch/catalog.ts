import { hasRole } from '@hubu/contracts/hub';
import { firstObstacle, type Conditions } from '@hubu/routing';
import type { Caller } from '../access/caller';
import type { Tool } from './tool';

/** The tools that exist, and which of them each caller is shown. */
export class Catalog {
  private readonly byName = new Map<string, Tool>();

  add(tools: readonly Tool[]): void {
    for (const tool of tools) {
      const { name } = tool.listing;
      if (this.byName.has(name)) throw new Error(`two tools are named ${name}`);
      this.byName.set(name, tool);
    }
  }

  find(name: string): Tool | undefined {
    return this.byName.get(name);
  }

  callable(conditions: Conditions): Tool[] {
    return [...this.byName.values()].filter(({ needs }) => !firstObstacle(needs, conditions));
  }

  /** People also see what is above their role, so that they know to ask for it. Agents do not. */
  listFor(caller: Caller, conditions: Conditions): Tool[] {
    return this.callable(conditions).filter(
      ({ role }) => !caller.agent || hasRole(caller.role, role),
    );
  }
}
