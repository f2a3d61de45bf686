import { linkWith, type Params } from "../../base/address.ts";
import { countOf, elapsed } from "../../base/format.ts";
import { Choice } from "../../parts/choice.tsx";
import { Grid } from "../../parts/grid.tsx";
import { query } from "../../server/client.ts";
import type { Envelope, QueryResult } from "../../server/types.ts";
import { download } from "./download.ts";
import { ResultChart } from "./result_chart.tsx";

type Shown = QueryResult & { isCut?: boolean };

/** The server refuses a result that is too long, and never cuts one. The page then asks for its first rows. */
export async function queryToShow(sql: string, signal: AbortSignal): Promise<Envelope<Shown>> {
  const whole = await query(sql, [], signal);
  const limit = whole.problems.find(({ code }) => code === "QUERY_TOO_MANY_ROWS")?.details?.limit;
  if (!limit) return whole;
  const first = await query(`FROM (\n${sql.replace(/[\s;]+$/, "")}\n) LIMIT ${limit}`, [], signal);
  return first.ok ? { ...first, data: { ...first.data, isCut: true } } : whole;
}

const FORMS: [string, string][] = [
  ["", "Table"],
  ["line", "Line"],
  ["bar", "Bar"],
];

export function Result({ result, params }: { result: Shown; params: Params }) {
  const kind = params.chart === "line" || params.chart === "bar" ? params.chart : "";
  return (
    <>
      <div class="toolbar">
        <Choice label="Form" options={FORMS} chosen={kind} href={(chart) => linkWith({ chart })} />
        <span class="grow soft" role="status">
          {result.isCut && "The first "}
          {countOf(result.rows.length, "row")} · {elapsed(result.tookMs)}
          {result.isCut && (
            <span class="wide">
              {" "}
              · <code>croft query --output</code> saves all
            </span>
          )}
        </span>
        <div class="row">
          <span class="soft wide">Download</span>
          {(["csv", "ndjson"] as const).map((format) => (
            <button key={format} type="button" onClick={() => download(result, format)}>
              {format.toUpperCase()}
            </button>
          ))}
        </div>
      </div>
      {kind ? <ResultChart result={result} kind={kind} params={params} /> : <Grid label="Result" {...result} />}
    </>
  );
}
