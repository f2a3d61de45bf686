// An asset's steps over time: rows, duration and spend.
import { useMemo } from "preact/hooks";
import { link } from "../../base/address.ts";
import { clockTime, count, countOf, dollars, elapsed } from "../../base/format.ts";
import { Chart, type ChartProps } from "../../parts/chart.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Empty } from "../../parts/problem.tsx";
import { Badge, STEP_STATES } from "../../parts/state.tsx";
import { Counts, None } from "../../parts/text.tsx";
import type { Description, Spend, Step } from "../../server/types.ts";
import { useAnswer } from "../../server/use_answer.ts";
import type { TabProps } from "./tab.ts";

const tokensOf = ({ tokens }: Step) => (tokens ? tokens.input + tokens.output : 0);

/** The rows, and then what a step cost in the best unit that is known. */
function chartsOf(newestFirst: Step[]) {
  const steps = newestFirst.toReversed();
  const x = {
    label: "run",
    values: steps.map((_, index) => index),
    text: (index: number) => `#${steps[index]?.runId}`,
  };
  const chart = (kind: ChartProps["kind"], label: string, of: (step: Step) => number, spell: (n: number) => string) => {
    const values = steps.map(of);
    const props: ChartProps = {
      kind,
      scale: "labels",
      x,
      series: [{ label, values, text: (index) => spell(values[index] ?? 0) }],
    };
    return { label, props, isUsed: values.some(Boolean) };
  };
  const costs = [
    chart("bar", "Dollars", (step) => step.dollars ?? 0, dollars),
    chart("bar", "Tokens", tokensOf, count),
    chart("bar", "Requests", (step) => step.requests ?? 0, count),
    chart("bar", "Seconds", (step) => step.durationMs / 1000, String),
  ];
  return [chart("line", "Rows", (step) => step.rows.total, count), ...costs.filter(({ isUsed }) => isUsed).slice(0, 1)];
}

const PERIODS = [
  ["today", "Today"],
  ["month", "This month"],
  ["total", "In all"],
] as const;

const Spent = ({ label, spend }: { label: string; spend: Spend }) => (
  <div class="card figure">
    <h3>{label}</h3>
    <strong>{spend.dollars === null ? countOf(spend.requests, "request") : dollars(spend.dollars)}</strong>
    <span class="soft">
      {spend.dollars !== null && `${countOf(spend.requests, "request")} · `}
      {countOf(spend.tokens, "token")}
    </span>
  </div>
);

function Steps({ steps }: { steps: Step[] }) {
  const charts = useMemo(() => chartsOf(steps), [steps]);
  const pays = steps.some(({ requests }) => requests);
  return (
    <>
      <div class="tiles">
        {charts.map(({ label, props }) => (
          <div key={label} class="card figure">
            <h3>{label}</h3>
            <Chart {...props} />
          </div>
        ))}
      </div>
      <div class="card">
        <table class="list" aria-label="Steps">
          <thead>
            <tr>
              <th>Run</th>
              <th>State</th>
              <th>Ended</th>
              <th>Changed</th>
              <th class="number">Rows</th>
              {pays && <th class="number">Requests</th>}
              {pays && <th class="number">Spend</th>}
              <th class="number">Took</th>
            </tr>
          </thead>
          <tbody>
            {steps.map((step) => (
              <tr key={step.runId}>
                <td>
                  <a class="name" href={link(["runs", step.runId], { step: step.asset })}>
                    #{step.runId}
                  </a>
                </td>
                <td>
                  <Badge {...STEP_STATES[step.status]} />
                </td>
                <td class="soft">{clockTime(step.finishedAt)}</td>
                <td>
                  <Counts {...step.rows} />
                </td>
                <td class="number">{count(step.rows.total)}</td>
                {pays && <td class="number">{count(step.requests ?? 0)}</td>}
                {pays && <td class="number">{step.dollars === undefined ? <None /> : dollars(step.dollars)}</td>}
                <td class="number soft">{elapsed(step.durationMs)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}

export function History({ asset: { asset, kind } }: TabProps) {
  const answer = useAnswer<{ steps: Step[] }>("asset-steps", { asset });
  const spend = useAnswer<Description>(kind === "transform" ? "describe" : null, { asset })?.data.spend;
  return (
    <>
      {spend && (
        <div class="tiles">
          {PERIODS.map(([period, label]) => (
            <Spent key={period} label={label} spend={spend[period]} />
          ))}
        </div>
      )}
      <Loaded answer={answer}>
        {({ steps }) =>
          steps.length ? <Steps steps={steps} /> : <Empty title="No run has built it in the last 90 days" />
        }
      </Loaded>
    </>
  );
}
