// One step of a run: why it ran, what it did, and its log.
import { assetLink } from "../../base/address.ts";
import { countOf, dollars } from "../../base/format.ts";
import { Log } from "../../parts/log.tsx";
import { Problems } from "../../parts/problem.tsx";
import { Progress, progressText } from "../../parts/progress.tsx";
import { Badge, STEP_STATES } from "../../parts/state.tsx";
import type { LiveStep, Step } from "../../server/types.ts";
import { useAnswer } from "../../server/use_answer.ts";

function factsOf({ reason, status, rows, requests, replayed, tokens, dollars: cost }: Step) {
  return [
    status !== "failed" && reason,
    status === "ok" && countOf(rows.total, "row"),
    requests && countOf(requests, "request"),
    replayed && `${countOf(replayed, "answer")} replayed`,
    tokens && countOf(tokens.input + tokens.output, "token"),
    cost && dollars(cost),
  ];
}

/** Only the log of an asset's last step is kept. */
function KeptLog({ step: { asset, runId, preview } }: { step: Step }) {
  const last = useAnswer<{ steps: Step[] }>("asset-steps", { asset })?.data.steps?.[0];
  if (!preview && last && Number(last.runId) > Number(runId))
    return <p class="soft">Run {last.runId} has replaced its log.</p>;
  return (
    <>
      {preview && <h3>The log of its last preview</h3>}
      <Log asset={asset} preview={preview} />
    </>
  );
}

export function StepDetail({ step, preview }: { step: Step | LiveStep; preview?: boolean }) {
  const ended = "rows" in step ? step : null;
  const changed = ended && !ended.preview && ended.rows.added + ended.rows.updated + ended.rows.deleted > 0;
  return (
    <section class="stack" aria-label={step.asset}>
      <div class="row wrap">
        <h2>
          <a href={assetLink(step.asset)}>{step.asset}</a>
        </h2>
        <Badge {...STEP_STATES[step.status]} />
        {!("rows" in step) && <Progress step={step} />}
        <span class="grow soft">{"rows" in step ? factsOf(step).filter(Boolean).join(" · ") : progressText(step)}</span>
        {changed && <a href={assetLink(step.asset, "changes", { run: ended.runId })}>See what changed</a>}
      </div>
      {ended && <Problems of={ended.problems} />}
      {ended ? ended.status !== "skipped" && <KeptLog step={ended} /> : <Log asset={step.asset} preview={preview} />}
    </section>
  );
}
