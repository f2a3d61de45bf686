// The input rows that a transform failed for, and its latest requests.
import { linkWith } from "../../base/address.ts";
import { count } from "../../base/format.ts";
import type { Column, Row } from "../../base/values.ts";
import { Choice } from "../../parts/choice.tsx";
import { Grid, nameOnly } from "../../parts/grid.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { useAnswer } from "../../server/use_answer.ts";
import type { TabProps } from "./tab.ts";

const columnsOf = (types: Record<string, string>): Column[] =>
  Object.entries(types).map(([name, type]) => ({ name, type }));

const FAILED_ROW = columnsOf({ key: "JSON", code: "VARCHAR", message: "VARCHAR" });
const CALL = columnsOf({
  at: "TIMESTAMPTZ",
  key: "JSON",
  status: "INTEGER",
  ms: "INTEGER",
  "tokens in": "INTEGER",
  "tokens out": "INTEGER",
  replayed: "BOOLEAN",
  method: "VARCHAR",
  url: "VARCHAR",
});

const SHOWN: [string, string][] = [
  ["", "All"],
  ["failed", "Failed"],
];

const hasFailed = ({ status }: Row) => typeof status !== "number" || status < 200 || status >= 400;

function callRow(call: Row): Row {
  const tokens = call.tokens as { input: number; output: number } | null | undefined;
  return { ...call, ms: call.durationMs, "tokens in": tokens?.input ?? null, "tokens out": tokens?.output ?? null };
}

export function Calls({ asset: { asset }, params: { only } }: TabProps) {
  const failed = useAnswer<{ failedRows: Row[] }>("logs", { asset, show: "failed" });
  const calls = useAnswer<{ calls: Row[]; total: number }>("logs", { asset, show: "calls" });
  return (
    <>
      <h2>Failed rows</h2>
      <Loaded answer={failed}>
        {({ failedRows }) =>
          failedRows.length ? (
            <Grid label="Failed rows" heading={nameOnly} columns={FAILED_ROW} rows={failedRows} />
          ) : (
            <p class="soft">No input row has failed.</p>
          )
        }
      </Loaded>
      <Loaded answer={calls}>
        {({ calls: all, total }) => (
          <>
            <div class="row">
              <h2>Requests</h2>
              <span class="grow soft">{total > all.length ? `the last ${count(all.length)}` : count(total)}</span>
              <Choice
                label="Requests to show"
                options={SHOWN}
                chosen={only ?? ""}
                href={(value) => linkWith({ only: value })}
              />
            </div>
            <Grid
              label="Requests"
              heading={nameOnly}
              columns={CALL}
              rows={all
                .filter((call) => !only || hasFailed(call))
                .map(callRow)
                .reverse()}
            />
          </>
        )}
      </Loaded>
    </>
  );
}
