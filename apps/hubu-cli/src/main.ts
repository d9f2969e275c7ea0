import { runProgram } from './frame/run-program';
import { createProgram } from './program';

void runProgram(createProgram());
