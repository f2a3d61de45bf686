// A chart, drawn by uPlot. Use it through chart.tsx, which loads it on demand.

import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { clip } from "../base/format.ts";
import { useStore } from "../base/store.ts";
import { isDark } from "../frame/theme.tsx";
import type { ChartProps } from "./chart.tsx";
import { useSize } from "./use_size.ts";

const LEGEND_PX = 30;
const COLOURS = ["--accent", "--busy", "--warn", "--ask", "--bad", "--faint"];
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });

/** A canvas knows no variables. */
function colour(variable: string) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(${variable})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function bars(positions: number[], index: number, count: number) {
  const width = 0.7 / count;
  return uPlot.paths.bars?.({
    disp: {
      x0: { unit: 1, values: () => positions.map((x) => x - 0.35 + index * width) },
      size: { unit: 1, values: () => [width] },
    },
  });
}

function optionsOf({ kind, scale, x, series }: ChartProps): Omit<uPlot.Options, "width" | "height"> {
  const line = { stroke: colour("--line"), width: 1 };
  const axis = {
    stroke: colour("--soft"),
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    ticks: { show: false },
  };
  const exact = (text: (index: number) => string) => (_: uPlot, __: number, ___: number, index: number | null) =>
    text(index ?? x.values.length - 1);
  const labels: uPlot.Axis = {
    space: Math.min(110, 16 + 7 * Math.max(...x.values.slice(0, 100).map((_, at) => x.text(at).length))),
    incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000],
    values: (_, splits) => splits.map((at) => (at >= 0 && at < x.values.length ? clip(x.text(at), 14) : "")),
  };
  // From that many seconds between ticks on: a tick's text, and what is added at a new year, month and day.
  const times: uPlot.Axis = {
    space: 70,
    values: [
      [365 * 86400, "{YYYY}", null, null, null, null, null, null, 1],
      [28 * 86400, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
      [86400, "{MMM} {D}", "\n{YYYY}", null, null, null, null, null, 1],
      [60, "{HH}:{mm}", "\n{MMM} {D}", null, "\n{MMM} {D}", null, null, null, 1],
      [0.001, "{HH}:{mm}:{ss}", "\n{MMM} {D}", null, "\n{MMM} {D}", null, null, null, 1],
    ],
  };
  const fromZero: uPlot.Range.Function = (_, min, max) => [
    Math.min(0, min * 1.05),
    Math.max(0, max * 1.05) || (min < 0 ? 0 : 1),
  ];
  // uPlot would make up a wide range for a single label.
  const aroundLabels: uPlot.Range.Function = (_, min, max) =>
    x.values.length === 1 ? [-2, 2] : [min - 0.5, max + 0.5];
  return {
    padding: [12, 16, 0, 0],
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    cursor: { y: false, points: { show: kind === "line" ? undefined : false } },
    scales: {
      x: scale === "labels" ? { time: false, range: aroundLabels } : { time: scale === "time" },
      y: { range: fromZero },
    },
    axes: [
      {
        ...axis,
        grid: { show: false },
        size: scale === "time" ? 40 : 28,
        ...{ labels, time: times, number: {} }[scale],
      },
      { ...axis, grid: line, size: 52, values: (_, splits) => splits.map((value) => compact.format(value)) },
    ],
    series: [
      { label: x.label, value: exact(x.text) },
      ...series.map(({ label, text, values }, index): uPlot.Series => {
        const stroke = colour(COLOURS[index % COLOURS.length] ?? "");
        const shared = { label, stroke, value: exact(text) };
        if (kind === "line")
          return { ...shared, width: 1.5, points: { show: values.length < 40, size: 5, fill: stroke } };
        const paths = bars(x.values as number[], index, series.length);
        return { ...shared, fill: stroke, alpha: 0.7, width: 0, points: { show: false }, paths };
      }),
    ],
  };
}

export function Plot({ kind, scale, x, series }: ChartProps) {
  const box = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(box);
  const dark = useStore(isDark);
  useLayoutEffect(() => {
    if (!box.current || !width) return;
    const options = { ...optionsOf({ kind, scale, x, series }), width, height: height - LEGEND_PX };
    const plot = new uPlot(options, [x.values as number[], ...series.map(({ values }) => values)], box.current);
    return () => plot.destroy();
  }, [kind, scale, x, series, width, height, dark]);
  const names = series.map(({ label }) => label).join(", ");
  return <div class="chart" ref={box} role="img" aria-label={`${kind} chart of ${names} by ${x.label}`} />;
}
