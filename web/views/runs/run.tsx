import type { Params } from "../../base/address.ts";
import { clockTime, elapsed } from "../../base/format.ts";
import { useStore } from "../../base/store.ts";
import { Loaded } from "../../parts/loaded.tsx";
import { Badge, runState } from "../../parts/state.tsx";
import { changes } from "../../server/live.ts";
import type { RunHead, Step } from "../../server/types.ts";
import { useAnswer } from "../../server/use_answer.ts";
import { StepDetail } from "./step.tsx";
import { type Span, Timeline } from "./timeline.tsx";
import { useLiveRun } from "./use_live_run.ts";

type Run = RunHead & { steps: Step[] };

function Steps({ run, wanted }: { run: Run; wanted?: string | null }) {
  const { live, goesOn } = useLiveRun(run);
  const startMs = Date.parse(run.startedAt);
  const spans: Span[] = run.steps.map((step) => ({ step, endMs: Date.parse(step.finishedAt) - startMs }));
  for (const step of live?.steps ?? [])
    if (!run.steps.some(({ asset }) => asset === step.asset)) spans.push({ step, endMs: live?.durationMs ?? 0 });
  spans.sort((a, b) => a.endMs - a.step.durationMs - (b.endMs - b.step.durationMs));

  const steps = spans.map(({ step }) => step);
  const chosen =
    steps.find(({ asset }) => asset === wanted) ??
    steps.find(({ status }) => status === "running") ??
    steps.find(({ status }) => status === "failed") ??
    steps[0];
  const durationMs = run.durationMs ?? live?.durationMs;
  return (
    <>
      <div>
        <h1>
          Run {run.runId} <Badge {...runState(run, goesOn)} />
        </h1>
        <p class="soft">
          <code>croft {run.command}</code> · {clockTime(run.startedAt)}
          {durationMs !== undefined && ` · ${elapsed(durationMs)}`}
        </p>
      </div>
      {chosen && <Timeline spans={spans} chosen={chosen.asset} />}
      {chosen && <StepDetail key={chosen.asset} step={chosen} preview={live?.preview} />}
      {!chosen && <p class="soft">{goesOn ? "It is starting." : "It had no step to run."}</p>}
    </>
  );
}

export function RunView({ id, params }: { id: string; params: Params }) {
  const answer = useAnswer<Run>("run-steps", { run: id }, useStore(changes));
  return (
    <div class="page">
      <Loaded answer={answer}>{(run) => <Steps run={run} wanted={params.step} />}</Loaded>
    </div>
  );
}
