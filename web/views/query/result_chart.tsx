// A result as a chart: one column along the bottom, and numeric ones up the side.
import { useMemo } from "preact/hooks";
import { amend, type Params } from "../../base/address.ts";
import { type Column, isNumeric, isTime, type Rows, valueText } from "../../base/values.ts";
import { Chart, type ChartProps, wallSeconds } from "../../parts/chart.tsx";
import { Empty } from "../../parts/problem.tsx";

const MOST_SERIES = 6;

function chartOf(result: Rows, kind: ChartProps["kind"], along: Column, measures: Column[]): ChartProps {
  const scale = kind === "bar" ? "labels" : isTime(along.type) ? "time" : isNumeric(along.type) ? "number" : "labels";
  const number = (value: unknown) => (value === null ? Number.NaN : Number(valueText(value)));
  const position = (value: unknown, index: number) =>
    scale === "labels" ? index : scale === "time" ? wallSeconds(valueText(value)) : number(value);
  const points = result.rows
    .map((row, index) => ({ row, x: position(row[along.name], index) }))
    .filter(({ x }) => Number.isFinite(x))
    .sort((a, b) => a.x - b.x);
  const series = (label: string, values: number[]) => ({
    label,
    values: values.map((value) => (Number.isFinite(value) ? value : null)),
    text: (index: number) => valueText(points[index]?.row[label]),
  });
  return {
    kind,
    scale,
    x: series(
      along.name,
      points.map(({ x }) => x),
    ),
    series: measures.map(({ name }) =>
      series(
        name,
        points.map(({ row }) => number(row[name])),
      ),
    ),
  };
}

export function ResultChart({
  result,
  kind,
  params: { x, y },
}: {
  result: Rows;
  kind: ChartProps["kind"];
  params: Params;
}) {
  const { columns } = result;
  const along = columns.find(({ name }) => name === x) ?? columns.find(({ type }) => !isNumeric(type)) ?? columns[0];
  const numeric = columns.filter((column) => column !== along && isNumeric(column.type));
  const only = numeric.find(({ name }) => name === y);
  const chart = useMemo(
    () => along && chartOf(result, kind, along, only ? [only] : numeric.slice(0, MOST_SERIES)),
    [result, kind, along, only],
  );
  const select = (param: string, label: string, value: string, names: string[]) => (
    <label class="soft">
      {label}{" "}
      <select value={value} onChange={(event) => amend({ [param]: event.currentTarget.value })}>
        {names.map((name) => (
          <option key={name} value={name}>
            {name || "all numbers"}
          </option>
        ))}
      </select>
    </label>
  );
  return (
    <div class="result-chart">
      <div class="row wrap">
        {select("y", "Show", only?.name ?? "", ["", ...numeric.map(({ name }) => name)])}
        {select(
          "x",
          "by",
          along?.name ?? "",
          columns.map(({ name }) => name),
        )}
      </div>
      {chart?.series.length && chart.x.values.length ? (
        <Chart {...chart} />
      ) : (
        <Empty title="Nothing to draw">
          <p>A chart needs rows, a column of numbers, and another to set them against.</p>
        </Empty>
      )}
    </div>
  );
}
