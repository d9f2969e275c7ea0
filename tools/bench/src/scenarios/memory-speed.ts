import { join } from 'node:path';
import type { Engine } from '@hubu/database';
import { callTool, connectMcp, scratchFolder } from '@hubu/testing';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { round, type Scenario } from '../figure';
import { compareTimes, percentile, residentMegabytes, timeMs, type Work } from '../load/timing';
import { loadNotes } from '../memory/load-notes';
import { madeUpNotes } from '../memory/made-up-notes';

const QUERIES = 300;
const WARM_UPS = 30;
const RIVAL_NOTES = 10_000;
const RIVAL_SAMPLES = 60;

export function memorySpeed(engine: Engine): Scenario {
  return {
    summary: `memory search in a large store on ${engine}, with the built-in embedder`,
    async run(run) {
      const { notes, queries } = madeUpNotes(run.chunks, WARM_UPS + QUERIES);
      const startedAt = performance.now();
      const { engram, call } = await loadNotes(run, engine, notes);
      const rate = (notes.length * 1000) / (performance.now() - startedAt);
      const afterLoading = residentMegabytes(engram.service.pid);
      run.report({ name: 'notes imported', value: rate, unit: '/s' });

      const times: number[] = [];
      for (const query of queries) times.push(await timeMs(() => call('engram_search', { query })));
      times.splice(0, WARM_UPS);
      run.report({
        name: `search in ${round(run.chunks)} chunks, 95th percentile`,
        value: percentile(times, 0.95),
        unit: 'ms',
        atMost: 50,
        basis: `median ${round(percentile(times, 0.5))} ms`,
      });
      run.report({
        name: "engram-api's memory, after importing or searching",
        value: Math.max(afterLoading, residentMegabytes(engram.service.pid)),
        unit: 'MB',
        atMost: 400,
      });
    },
  };
}

export const memoryRival: Scenario = {
  summary: 'memory search beside @modelcontextprotocol/server-memory, both through the MCP SDK',
  async run(run) {
    const { notes, queries } = madeUpNotes(RIVAL_NOTES, QUERIES);
    const { member } = await loadNotes(run, 'sqlite', notes);
    const ours = await connectMcp(member);
    run.atEnd(() => ours.close());

    const theirs = new Client({ name: 'hubu-bench', version: '1.0.0' });
    await theirs.connect(
      new StdioClientTransport({
        command: process.execPath,
        args: [require.resolve('@modelcontextprotocol/server-memory/dist/index.js')],
        env: { MEMORY_FILE_PATH: join(scratchFolder(), 'memory.jsonl') },
        stderr: 'ignore',
      }),
    );
    run.atEnd(() => theirs.close());
    for (let start = 0; start < notes.length; start += 1000) {
      const entities = notes.slice(start, start + 1000).map(({ title, content }) => ({
        name: title,
        entityType: 'note',
        observations: [content],
      }));
      await callTool(theirs, 'create_entities', { entities });
    }

    // It returns every note that holds the query, so phrases spare it the largest answers.
    const phrases = queries.filter((query) => query.split(' ').length > 2);
    const searching = (client: Client, tool: string): Work => {
      let turn = 0;
      return () => callTool(client, tool, { query: phrases[turn++ % phrases.length] });
    };
    const works = {
      own: searching(ours, 'engram_search'),
      rival: searching(theirs, 'search_nodes'),
    };
    const { own, rival } = await compareTimes(works, RIVAL_SAMPLES);
    run.report({
      name: `speed of a search in ${round(RIVAL_NOTES)} notes, of server-memory's`,
      value: rival / own,
      unit: 'x',
      atLeast: 2,
      basis: `${round(own)} and ${round(rival)} ms`,
    });
  },
};
