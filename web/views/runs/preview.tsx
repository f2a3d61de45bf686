// How a preview's tables differ from the live ones.
import { assetLink } from "../../base/address.ts";
import { count, countOf, sentence } from "../../base/format.ts";
import type { Rows } from "../../base/values.ts";
import { ActionButton } from "../../parts/buttons.tsx";
import { Grid, nameOnly } from "../../parts/grid.tsx";
import { Icon } from "../../parts/icon.tsx";
import { Loading } from "../../parts/loaded.tsx";
import { Problems } from "../../parts/problem.tsx";
import { Badge, STEP_STATES } from "../../parts/state.tsx";
import { Counts } from "../../parts/text.tsx";
import { awaitResult, run } from "../../server/actions.ts";
import type { Step } from "../../server/types.ts";
import { useRequest } from "../../server/use_answer.ts";

const KINDS = ["added", "changed", "removed"] as const;
type Kind = (typeof KINDS)[number];

interface Previewed extends Pick<Step, "asset" | "status" | "reason" | "requests"> {
  rows: number;
  liveRows: number;
  partial: boolean;
  diff: Record<Kind | "unchanged", number>;
  columnChanges: string[];
  samples: Partial<Record<Kind, Rows>>;
}

function Difference({
  asset,
  status,
  reason,
  rows,
  liveRows,
  partial,
  diff,
  columnChanges,
  samples,
  requests,
}: Previewed) {
  const facts = [
    `${countOf(rows, "row")} in the preview`,
    `${count(liveRows)} live`,
    `${count(diff.unchanged)} unchanged`,
  ];
  if (requests) facts.push(countOf(requests, "request"));
  return (
    <section class="stack" aria-label={asset}>
      <div class="row wrap">
        <h2>
          <a href={assetLink(asset)}>{asset}</a>
        </h2>
        {status === "ok" ? (
          <Counts added={diff.added} updated={diff.changed} deleted={diff.removed} />
        ) : (
          <Badge {...STEP_STATES[status]} />
        )}
        <span class="grow soft">{status === "ok" ? facts.join(" · ") : status === "skipped" && reason}</span>
        {status === "ok" && (
          <ActionButton onClick={() => run([asset])}>
            <Icon name="play" />
            Run
          </ActionButton>
        )}
      </div>
      {partial && <p class="soft">This is a part of the table, compared only on the rows that it has.</p>}
      {columnChanges.length > 0 && <pre class="log">{columnChanges.join("\n")}</pre>}
      {KINDS.map((kind) => {
        const sample = samples[kind];
        return (
          sample && (
            <div key={kind} class="stack tight">
              <h3>
                {sentence(kind)}: {countOf(diff[kind], "row")}
                {sample.rows.length < diff[kind] && ", among them"}
              </h3>
              <Grid label={`Rows ${kind}`} heading={kind === "changed" ? nameOnly : undefined} {...sample} />
            </div>
          )
        );
      })}
    </section>
  );
}

export function PreviewView({ action }: { action: string }) {
  const result = useRequest(action, (signal) => awaitResult<{ assets?: Previewed[] }>(action, signal), "");
  return (
    <div class="page">
      <div>
        <h1>Preview</h1>
        <p class="soft">Built apart from the live tables, which stay as they are.</p>
      </div>
      {result ? <Problems of={result.problems} /> : <Loading />}
      {result?.data.assets?.map((previewed) => (
        <Difference key={previewed.asset} {...previewed} />
      ))}
    </div>
  );
}
