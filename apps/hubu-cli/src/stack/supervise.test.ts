import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, scratchFolder } from '@hubu/testing';
import { openLog } from './log-stream';
import { supervise } from './supervise';

function run(source: string) {
  const folder = scratchFolder();
  const file = join(folder, 'program.js');
  writeFileSync(file, source);
  const log = openLog(join(folder, 'logs', 'program.log'));
  const notices: string[] = [];
  const program = { name: 'program', file, folder, env: {}, log };
  const { started, stop } = supervise(program, (notice) => notices.push(notice));
  return { started, notices, logs: join(folder, 'logs'), stop: () => stop().then(log.close) };
}

test('a crash loop backs off, gives the reason, and can be stopped in a pause', async () => {
  const { notices, stop } = run(
    `process.send({}, () => { console.error('no disk'); process.exit(1) })`,
  );
  const deaths = () => notices.filter((notice) => notice.includes('stopped'));
  await eventually(() => expect(deaths().length).toBeGreaterThanOrEqual(3));
  await stop();
  expect(deaths().slice(0, 3)).toEqual(
    [0.1, 0.2, 0.4].map((pause) => `program stopped: no disk\nStarting it again in ${pause} s.`),
  );
});

test('a program that never listens is not tried again', async () => {
  const { started, notices, stop } = run(`console.error('bad setting'); process.exit(1)`);
  expect(await started).toBe('bad setting');
  await stop();
  expect(notices).toEqual([]);
});

test("a crash is explained by the log's fatal line", async () => {
  const line = { level: 'fatal', err: { message: 'no such table' } };
  const { started, stop } = run(`console.log('${JSON.stringify(line)}'); process.exit(1)`);
  expect(await started).toBe('no such table');
  await stop();
});

test('a flood of output leaves a log of bounded size', async () => {
  const { started, logs, stop } = run(`
    const line = 'x'.repeat(65535) + '\\n';
    for (let count = 0; count < 1600; count++) process.stdout.write(line);
    process.stdout.write('', () => process.send({}));`);
  await started;
  await stop();
  const sizes = readdirSync(logs).map((name) => statSync(join(logs, name)).size);
  expect(sizes.length).toBeLessThanOrEqual(3);
  expect(Math.max(...sizes)).toBeGreaterThan(0);
  expect(Math.max(...sizes)).toBeLessThan(11 * 2 ** 20);
});
