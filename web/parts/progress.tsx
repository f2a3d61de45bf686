import { count, countOf, elapsed } from "../base/format.ts";
import type { LiveStep } from "../server/types.ts";

export function progressText({ status, rowsIn, expected, requests, splitsDone, splits, durationMs }: LiveStep) {
  if (status === "waiting") return "waits for another run";
  const rows = expected ? `${count(rowsIn)} of ${countOf(expected, "row")}` : rowsIn && countOf(rowsIn, "row");
  const left = rowsIn > 0 && expected > rowsIn && `${elapsed((durationMs * (expected - rowsIn)) / rowsIn)} left`;
  const done = splits && `${count(splitsDone)} of ${countOf(splits, "split")}`;
  return [rows, done, requests && countOf(requests, "request"), left].filter(Boolean).join(" · ") || "working";
}

export const Progress = ({ step }: { step: LiveStep }) =>
  step.expected > 0 ? <progress aria-label={step.asset} max={step.expected} value={step.rowsIn} /> : null;
