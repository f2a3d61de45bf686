import { lazy } from "./loaded.tsx";

export interface Series {
  label: string;
  values: (number | null)[];
  /** A point's exact value. */
  text: (index: number) => string;
}

export interface ChartProps {
  kind: "line" | "bar";
  /** Times are in seconds, and count the project's wall clock as if it were UTC. Labels go by position. */
  scale: "time" | "number" | "labels";
  x: Series;
  series: Series[];
}

/** For the scale "time". */
export const wallSeconds = (time: string) =>
  Date.parse(`${time.length > 10 ? time.replace(/(Z|[+-]\d\d:\d\d)$/, "") : `${time}T00:00:00`}Z`) / 1000;

export const Chart = lazy<ChartProps>(async () => (await import("./plot.tsx")).Plot);
