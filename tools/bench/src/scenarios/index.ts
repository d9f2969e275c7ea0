import type { Scenario } from '../figure';
import { cycles } from './cycles';

export const scenarios: Record<string, Scenario> = {
  cycles: cycles('sqlite'),
  'cycles-postgresql': cycles('postgresql'),
};
