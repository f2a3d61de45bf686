import { count, countOf } from "../../base/format.ts";
import { Grid } from "../../parts/grid.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Empty, Problems } from "../../parts/problem.tsx";
import { Badge, FAILED, type State } from "../../parts/state.tsx";
import type { CheckResult } from "../../server/types.ts";
import { useAnswer } from "../../server/use_answer.ts";
import type { TabProps } from "./tab.ts";

function stateOf({ holds, blocking }: CheckResult, refused: boolean): State {
  if (refused) return FAILED;
  if (holds === null) return { word: "not known", tone: "idle" };
  return holds ? { word: "holds", tone: "good" } : { word: "fails", tone: blocking ? "bad" : "warn" };
}

function Check({ check, refused }: { check: CheckResult; refused: boolean }) {
  const { rule, blocking, sample, count: failing = 0, error, holds } = check;
  const shown = sample && sample.rows.length < failing ? `, of which ${count(sample.rows.length)} are shown` : "";
  return (
    <li>
      <div class="row">
        <Badge {...stateOf(check, refused)} />
        <code class="grow">{rule}</code>
        <span class="soft">
          {refused && holds && "stopped the last write; the stored rows pass"}
          {failing > 0 && countOf(failing, "row") + shown}
        </span>
        <span class="tag">{blocking ? "blocks" : "warns"}</span>
      </div>
      {error && <Problems of={[error]} />}
      {sample && <Grid label={`Rows that fail ${rule}`} {...sample} />}
    </li>
  );
}

export function Checks({ asset }: TabProps) {
  const answer = useAnswer<{ checks: CheckResult[] }>("checks", { asset: asset.asset });
  const failure = asset.failure?.code === "CHECK_FAILED" ? asset.failure : null;
  const refused = failure?.details?.failures?.map(({ rule }) => rule) ?? [];
  return (
    <>
      {failure && <Problems of={[failure]} />}
      <Loaded answer={answer}>
        {({ checks }) =>
          checks.length ? (
            <ul class="card checks" aria-label="Checks">
              {checks.map((check, index) => (
                <Check key={index} check={check} refused={refused.includes(check.rule)} />
              ))}
            </ul>
          ) : (
            <Empty title="No checks">
              <p>A check that fails keeps the old rows in place. Add one to {asset.file}:</p>
              <pre>{asset.kind === "sql" ? "-- check: amount > 0" : 'checks: ["amount > 0"],'}</pre>
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
