import { setFlagsFromString } from 'node:v8';
import { runProgram } from './frame/run-program';
import { createProgram } from './program';

// Node would wait at exit for V8 to optimize undici's HTTP parser, which a command barely uses.
setFlagsFromString('--liftoff-only');

void runProgram(createProgram());
