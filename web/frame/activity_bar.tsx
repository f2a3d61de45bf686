// At the foot of every view: the runs that are going on, and how the last action ended.
import { link } from "../base/address.ts";
import { countOf } from "../base/format.ts";
import { useStore } from "../base/store.ts";
import { ActionButton, StopButton } from "../parts/buttons.tsx";
import { Icon } from "../parts/icon.tsx";
import { Progress, progressText } from "../parts/progress.tsx";
import { Badge, RUNNING } from "../parts/state.tsx";
import { Prose } from "../parts/text.tsx";
import { interrupt, type Notice, notice, pending } from "../server/actions.ts";
import { activity } from "../server/live.ts";
import type { LiveRun } from "../server/types.ts";

function LiveRunLine({ run }: { run: LiveRun }) {
  const step = run.steps.find(({ expected }) => expected > 0) ?? run.steps[0];
  return (
    <div>
      <Badge {...RUNNING} />
      <a href={link(["runs", run.runId])}>
        {run.preview ? "Preview" : "Run"} {run.runId}
      </a>
      {step && <Progress step={step} />}
      <span class="grow clip soft">{step && `${step.asset}: ${progressText(step)}`}</span>
      {run.left > 0 && <span class="soft wide">{countOf(run.left, "step")} left</span>}
      <StopButton run={run} />
    </div>
  );
}

const NoticeLine = ({ text, hint, failed, href }: Notice) => (
  <div role="status">
    <Badge word={failed ? "failed" : "done"} tone={failed ? "bad" : "good"} />
    <span class="grow">
      <Prose text={text} /> <span class="soft wide">{hint && <Prose text={hint} />}</span>
    </span>
    {href && <a href={href}>See the run</a>}
    <button type="button" class="plain" aria-label="Dismiss" onClick={() => notice.set(null)}>
      <Icon name="close" />
    </button>
  </div>
);

export function ActivityBar() {
  const { runs } = useStore(activity);
  const starting = useStore(pending).filter(({ pid }) => !runs.some((run) => run.pid === pid));
  const shown = useStore(notice);
  return (
    <footer class="activity">
      {runs.map((run) => (
        <LiveRunLine key={run.runId} run={run} />
      ))}
      {starting.map(({ action }) => (
        <div key={action}>
          <Badge word="working" tone="busy" />
          <span class="grow" />
          <ActionButton onClick={() => interrupt(action)}>Cancel</ActionButton>
        </div>
      ))}
      {shown && <NoticeLine {...shown} />}
    </footer>
  );
}
