import { linkWith } from "../../base/address.ts";
import { elapsed } from "../../base/format.ts";
import { progressText } from "../../parts/progress.tsx";
import { STEP_STATES } from "../../parts/state.tsx";
import { Counts } from "../../parts/text.tsx";
import type { LiveStep, Step } from "../../server/types.ts";

export interface Span {
  step: Step | LiveStep;
  /** From the start of the run. */
  endMs: number;
}

function Outcome({ step }: { step: Step | LiveStep }) {
  if (!("rows" in step)) return <>{progressText(step)}</>;
  if (step.status === "ok") return <Counts {...step.rows} />;
  return (
    <>{step.status === "failed" ? step.problems.find(({ severity }) => severity === "error")?.code : step.reason}</>
  );
}

export function Timeline({ spans, chosen }: { spans: Span[]; chosen?: string }) {
  const totalMs = spans.reduce((most, { endMs }) => Math.max(most, endMs), 1);
  const share = (ms: number) => `${(100 * Math.max(0, ms)) / totalMs}%`;
  return (
    <nav class="card timeline" aria-label="Steps">
      <div class="scale">
        <span>Step</span>
        <span class="track">
          <span>0</span>
          <span>{elapsed(totalMs / 2)}</span>
          <span>{elapsed(totalMs)}</span>
        </span>
        <span class="number">Took</span>
        <span class="wide">Rows</span>
      </div>
      {spans.map(({ step, endMs }) => {
        const { tone, word } = STEP_STATES[step.status];
        return (
          <a key={step.asset} class={tone} href={linkWith({ step: step.asset })} aria-current={step.asset === chosen}>
            <span class="clip">
              <i class="dot" role="img" aria-label={word} />
              {step.asset}
            </span>
            <span class="track">
              <i style={{ left: share(endMs - step.durationMs), width: share(Math.min(step.durationMs, endMs)) }} />
            </span>
            <span class="number soft">{step.status !== "skipped" && elapsed(step.durationMs)}</span>
            <span class="clip soft wide">
              <Outcome step={step} />
            </span>
          </a>
        );
      })}
    </nav>
  );
}
