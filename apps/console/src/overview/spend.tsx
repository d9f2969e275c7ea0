import type { SpendReport } from '@hubu/contracts/hubu';
import { Box, Flex, NativeSelect, SegmentedControl } from '@mantine/core';
import { useMemo, useState, type ReactNode } from 'react';
import { useHubu } from '../api/hubu';
import { LIVE } from '../api/use-pages';
import { midnight, TIME_ZONE } from '../display/format';
import { Panel } from '../display/page';
import { Empty, Queried } from '../display/queried';
import { Chart } from './chart';
import { Legend } from './legend';
import { lastDays, MAX_SERIES, seriesOf } from './series';
import { kindOf, Totals } from './totals';

type By = 'agent' | 'provider' | 'model';

const GROUPINGS = ['Agent', 'Provider', 'Model'].map((label) => ({
  label,
  value: label.toLowerCase(),
}));
const SPANS = [7, 30, 90].map((days) => ({ value: `${days}`, label: `Last ${days} days` }));

export function Spend(): ReactNode {
  const [by, setBy] = useState<By>('agent');
  const [span, setSpan] = useState(30);
  const from = midnight(lastDays(span)[0] ?? '');
  const query = useHubu(
    'reportSpend',
    { by, daily: true, top: MAX_SERIES, from, timezone: TIME_ZONE },
    LIVE,
  );
  const controls = (
    <>
      <SegmentedControl
        size="xs"
        aria-label="Spend by"
        data={GROUPINGS}
        value={by}
        onChange={(value) => setBy(value as By)}
      />
      <NativeSelect
        size="xs"
        aria-label="Period"
        data={SPANS}
        value={span}
        onChange={(event) => setSpan(Number(event.currentTarget.value))}
      />
    </>
  );
  return (
    <Panel title="Spend" actions={controls}>
      <Queried query={query}>{(report) => <Report report={report} by={by} span={span} />}</Queried>
    </Panel>
  );
}

function Report({ report, by, span }: { report: SpendReport; by: By; span: number }): ReactNode {
  const [chosen, setChosen] = useState('');
  const [day, setDay] = useState<number | null>(null);
  const total = report.totals.find((each) => kindOf(each) === chosen) ?? report.totals[0];
  const kind = total && kindOf(total);
  const { days, series } = useMemo(() => {
    const dates = lastDays(span);
    const rows = report.rows.filter((row) => kindOf(row) === kind);
    return { days: dates, series: seriesOf(rows, dates, `No ${by}`) };
  }, [report, kind, by, span]);
  if (!total) return <Empty>Nothing was spent in this time.</Empty>;

  return (
    <>
      <Totals totals={report.totals} shown={total} onChosen={setChosen} />
      <Flex gap="lg" direction={{ base: 'column', sm: 'row' }}>
        <Box
          flex={{ sm: 1 }}
          miw={0}
          h={220}
          tabIndex={0}
          role="group"
          aria-label="Chart. The arrow keys choose a day"
          onKeyDown={({ key }) => setDay(dayAfterKey(key, day, span))}
          onBlur={() => setDay(null)}
        >
          <Chart days={days} series={series} label={`Daily spend by ${by}`} onPoint={setDay} />
        </Box>
        <Legend series={series} currency={total.amount.currency} days={days} day={day} />
      </Flex>
    </>
  );
}

function dayAfterKey(key: string, day: number | null, span: number): number | null {
  if (key === 'ArrowLeft') return Math.max((day ?? span) - 1, 0);
  return key === 'ArrowRight' ? Math.min((day ?? -1) + 1, span - 1) : day;
}
