import { link, type Params } from "../../base/address.ts";
import { clockTime, count, elapsed } from "../../base/format.ts";
import { useStore } from "../../base/store.ts";
import { Loaded } from "../../parts/loaded.tsx";
import { Empty } from "../../parts/problem.tsx";
import { Badge, runState } from "../../parts/state.tsx";
import { None } from "../../parts/text.tsx";
import { changes } from "../../server/live.ts";
import type { RunSummary } from "../../server/types.ts";
import { useAnswer } from "../../server/use_answer.ts";
import { useLiveRun } from "./use_live_run.ts";

function Row({ run }: { run: RunSummary }) {
  const { ok, failed, skipped } = run.counts;
  const more = ok + failed + skipped - run.assets.length;
  const counts = Object.entries({ built: ok, failed, skipped }).filter(([, steps]) => steps);
  return (
    <tr>
      <td>
        <a class="name" href={link(["runs", run.runId])}>
          #{run.runId}
        </a>
      </td>
      <td>
        <Badge {...runState(run, useLiveRun(run).goesOn)} />
      </td>
      <td class="mono">{run.command}</td>
      <td class="wide">{counts.map(([word, steps]) => `${count(steps)} ${word}`).join(", ") || <None />}</td>
      <td class="wide soft">{run.assets.join(", ") + (more ? ` and ${count(more)} more` : "")}</td>
      <td class="number soft wide">{clockTime(run.startedAt)}</td>
      <td class="number">{run.durationMs === undefined ? <None /> : elapsed(run.durationMs)}</td>
    </tr>
  );
}

export function RunList({ params: { from } }: { params: Params }) {
  const answer = useAnswer<{ runs: RunSummary[]; older: string | null }>("runs", { newest: from }, useStore(changes));
  if (answer?.ok && !answer.data.runs.length)
    return (
      <Empty title="No runs yet">
        <p>
          Every run shows here as it goes on, whether it comes from this page, a schedule or <code>croft run</code>.
        </p>
      </Empty>
    );
  return (
    <div class="page">
      <h1>Runs</h1>
      <Loaded answer={answer}>
        {({ runs, older }) => (
          <>
            <div class="card">
              <table class="list runs" aria-label="Runs">
                <thead>
                  <tr>
                    <th>Run</th>
                    <th>State</th>
                    <th>Command</th>
                    <th class="wide">Steps</th>
                    <th class="wide">Assets</th>
                    <th class="number wide">Started</th>
                    <th class="number">Took</th>
                  </tr>
                </thead>
                <tbody>
                  {runs.map((run) => (
                    <Row key={run.runId} run={run} />
                  ))}
                </tbody>
              </table>
            </div>
            {older && (
              <a class="button" href={link(["runs"], { from: older })}>
                Older runs
              </a>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
