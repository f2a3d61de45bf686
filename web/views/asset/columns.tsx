// A table's columns, each with its profile.
import { link } from "../../base/address.ts";
import { count, countOf, percent } from "../../base/format.ts";
import { shortType, valueText } from "../../base/values.ts";
import { None } from "../../parts/text.tsx";
import type { ColumnProfile, Description, Profile } from "../../server/types.ts";

function Histogram({ bins }: { bins: number[] }) {
  const most = Math.max(...bins, 1);
  return (
    <span class="histogram" role="img" aria-label={`Rows in equal parts of the range: ${bins.join(", ")}`}>
      {bins.map((rows, index) => (
        <i
          key={index}
          title={countOf(rows, "row")}
          style={{ height: rows ? `${Math.max(8, (100 * rows) / most)}%` : "0" }}
        />
      ))}
    </span>
  );
}

function Distribution({
  column: { bins, common = [], distinct, nulls },
  rows,
}: {
  column: ColumnProfile;
  rows: number;
}) {
  if (bins) return <Histogram bins={bins} />;
  if (!distinct) return <None />;
  if (rows - nulls > 1 && common[0]?.rows === 1) return <span class="faint">no value repeats</span>;
  return (
    <span class="common">
      {common.slice(0, 3).map(({ value, rows: some }, index) => (
        <span key={index} title={`${valueText(value)}: ${countOf(some, "row")}`}>
          <i style={{ width: `${(100 * some) / rows}%` }} />
          <span class="clip grow">{valueText(value)}</span>
          <span class="soft">{percent(some, rows)}</span>
        </span>
      ))}
    </span>
  );
}

function Measures({ column, profile: { rows, distinctExact } }: { column: ColumnProfile; profile: Profile }) {
  const ends = column.min === null ? [] : [...new Set([column.min, column.max].map(valueText))];
  return (
    <>
      <td class="number" data-label="Nulls" title={countOf(column.nulls, "row")}>
        {column.nulls ? percent(column.nulls, rows) : <span class="faint">0</span>}
      </td>
      <td class="number" data-label="Distinct">
        {(distinctExact ? "" : "≈") + count(column.distinct)}
      </td>
      <td class="range">
        {ends.map((end) => (
          <div key={end} class="clip" title={end}>
            {end}
          </div>
        ))}
      </td>
      <td>
        <Distribution column={column} rows={rows} />
      </td>
    </>
  );
}

export function Columns({
  asset,
  description,
  profile,
}: {
  asset: string;
  description: Description;
  profile?: Profile;
}) {
  return (
    <div class="card">
      <table class="list columns" aria-label="Columns">
        <thead>
          <tr>
            <th>Column</th>
            <th>Type</th>
            <th class="number">Nulls</th>
            <th class="number">Distinct</th>
            <th>Range</th>
            <th>Values</th>
          </tr>
        </thead>
        <tbody>
          {description.columns.map(({ name, type, description: about, from }) => {
            const column = profile?.columns.find((other) => other.name === name);
            const href = name === "_loaded_at" ? undefined : link(["graph"], { column: `${asset}.${name}` });
            return (
              <tr key={name}>
                <td>
                  <a class="name" title={href && "Follow it through the graph"} href={href}>
                    {name}
                  </a>
                  {description.key.includes(name) && <span class="tag">key</span>}
                  {about && <small>{about}</small>}
                  {from && from.length > 0 && <small class="faint">from {from.join(", ")}</small>}
                </td>
                <td class="type">{shortType(type)}</td>
                {profile && column ? <Measures column={column} profile={profile} /> : <td colSpan={4} />}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
