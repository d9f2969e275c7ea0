import { noInput } from '../../fields';
import type { RouteTable } from '../../route';
import type { HubuAccess } from '../access';
import { executorGuidance, health, registrationGuidance, version } from '../discovery';

export const discoveryRoutes = {
  getHealth: {
    method: 'GET',
    path: '/health',
    summary: 'Check that the service is up',
    access: 'public',
    input: noInput,
    output: health,
  },
  getVersion: {
    method: 'GET',
    path: '/version',
    summary: 'Read the product and contract versions',
    access: 'public',
    input: noInput,
    output: version,
  },
  getExecutorGuidance: {
    method: 'GET',
    path: '/spend/executor/guidance',
    summary: 'Read the executor contract, leases and built-in scopes',
    access: 'public',
    input: noInput,
    output: executorGuidance,
  },
  discoverExecutorGuidance: {
    method: 'GET',
    path: '/.well-known/hubu-spend-executor.json',
    summary: 'Read the executor guidance at its well-known address',
    access: 'public',
    input: noInput,
    output: executorGuidance,
  },
  getRegistrationGuidance: {
    method: 'GET',
    path: '/registration/guidance',
    summary: 'Read how to build a registration envelope',
    access: 'public',
    input: noInput,
    output: registrationGuidance,
  },
  discoverRegistrationGuidance: {
    method: 'GET',
    path: '/.well-known/hubu-agent-registration.json',
    summary: 'Read the registration guidance at its well-known address',
    access: 'public',
    input: noInput,
    output: registrationGuidance,
  },
} as const satisfies RouteTable<HubuAccess>;
