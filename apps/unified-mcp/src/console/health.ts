import type { Availability } from '../backends/availability';
import type { HubHandlers } from '../http';
import type { Memory } from '../memory';

export function getHealth(availability: Availability, memory: Memory): HubHandlers['getHealth'] {
  return async () => {
    const [engram] = await Promise.all([memory.state(), availability.probe()]);
    return { states: { ...availability.conditions, engram } };
  };
}
