import { useRef } from "preact/hooks";
import { go, link, linkWith } from "../../base/address.ts";
import { count, countOf } from "../../base/format.ts";
import { useStore } from "../../base/store.ts";
import { type Column, quoteName, type Row } from "../../base/values.ts";
import { ColumnHeading, Grid } from "../../parts/grid.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Problems } from "../../parts/problem.tsx";
import { query } from "../../server/client.ts";
import { settled } from "../../server/live.ts";
import { useRequest } from "../../server/use_answer.ts";
import { dataQuery, filterParam, PAGE_ROWS } from "./data_query.ts";
import type { TabProps } from "./tab.ts";

const useQuery = (sql: string, values: string[] = []) =>
  useRequest(JSON.stringify([sql, values]), (signal) => query(sql, values, signal), useStore(settled));

function Rows({ asset, params, columns }: TabProps & { columns: Column[] }) {
  const sql = dataQuery(asset.asset, columns, params);
  const answer = useQuery(sql.rows, sql.values);
  const total = useQuery(sql.total, sql.values)?.data.rows?.[0]?.n as number | undefined;
  // The old rows stay until the new ones come, and so does the focus.
  const shown = useRef({ rows: [] as Row[], offset: 0 });
  if (answer) shown.current = { rows: answer.data.rows ?? [], offset: sql.offset };
  const { rows, offset } = shown.current;

  const heading = (column: Column) => {
    const isSorted = params.sort === column.name;
    const next =
      isSorted && params.down ? { sort: null, down: null } : { sort: column.name, down: isSorted ? "1" : null };
    const param = filterParam(column.name);
    return (
      <>
        <a
          href={linkWith({ ...next, page: null })}
          class={isSorted ? (params.down ? "down" : "up") : undefined}
          aria-label={`Sort by ${column.name}`}
        >
          <ColumnHeading {...column} />
        </a>
        <input
          key={params[param] ?? ""}
          aria-label={`Filter ${column.name}`}
          placeholder="filter"
          defaultValue={params[param] ?? ""}
          onChange={(event) => go(linkWith({ [param]: event.currentTarget.value, page: null }))}
        />
      </>
    );
  };
  const pageButton = (text: string, page: number, exists: boolean) => (
    <button type="button" disabled={!exists} onClick={() => go(linkWith({ page: String(page) }))}>
      {text}
    </button>
  );

  return (
    <>
      <div class="row wrap">
        <span role="status">
          {total !== undefined &&
            total > PAGE_ROWS &&
            rows.length > 0 &&
            `${count(offset + 1)}–${count(offset + rows.length)} of `}
          {total !== undefined && answer ? countOf(total, "row") : answer ? "" : "Loading…"}
        </span>
        <span class="grow faint wide">
          Filter with text to find, <code>= x</code>, <code>&gt; 5</code>, <code>null</code> or <code>!null</code>, and
          Enter
        </span>
        <a class="button" href={link(["query"], { sql: `FROM ${quoteName(asset.asset)} LIMIT 1000` })}>
          Query
        </a>
        {pageButton("Previous", sql.page - 1, sql.page > 1)}
        {pageButton("Next", sql.page + 1, sql.offset + PAGE_ROWS < (total ?? 0))}
      </div>
      {answer && !answer.ok && (
        <Problems
          of={answer.problems.map((problem) => ({
            ...problem,
            line: undefined,
            hint: sql.values.length ? "Change the filter." : problem.hint,
          }))}
        />
      )}
      <Grid label="Rows" columns={columns} rows={rows} offset={offset} heading={heading} />
    </>
  );
}

export function Data(props: TabProps) {
  const shape = useQuery(`FROM ${quoteName(props.asset.asset)} LIMIT 0`);
  return (
    <>
      {shape?.ok && <Problems of={shape.problems} />}
      <Loaded answer={shape}>{({ columns }) => <Rows {...props} columns={columns} />}</Loaded>
    </>
  );
}
