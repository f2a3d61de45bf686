import { useMemo } from "preact/hooks";
import { link, linkWith, type Params } from "../../base/address.ts";
import { count, countOf } from "../../base/format.ts";
import { Choice } from "../../parts/choice.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Empty } from "../../parts/problem.tsx";
import type { Asset, Lineage } from "../../server/types.ts";
import { useAnswer } from "../../server/use_answer.ts";
import { NoAssets } from "../overview/no_assets.tsx";
import { Panel } from "./panel.tsx";
import { Picture } from "./picture.tsx";

const SIDES: [string, string][] = [
  ["up", "Upstream"],
  ["", "Both"],
  ["down", "Downstream"],
];

function around(assets: Asset[], focus: string, side?: string | null) {
  const byName = new Map(assets.map((asset) => [asset.asset, asset]));
  const reach = (edges: "reads" | "readBy") => {
    const names = new Set([focus]);
    for (const name of names) for (const next of byName.get(name)?.[edges] ?? []) names.add(next);
    return names;
  };
  const [up, down] = [side === "down" ? null : reach("reads"), side === "up" ? null : reach("readBy")];
  return assets.filter(({ asset }) => up?.has(asset) || down?.has(asset));
}

/** For each asset that a column touches, how it does. */
function notesOf({ column, sources, columns, filters, publishes, unknown }: Lineage) {
  const notes = new Map<string, string>();
  for (const name of unknown) notes.set(name, "may use it");
  for (const name of filters) notes.set(name, "decides its rows");
  for (const name of publishes) notes.set(name, "publishes it");
  for (const [asset, names] of Map.groupBy([column, ...sources, ...columns], (name) => name.split(".")[0] ?? ""))
    notes.set(asset, names.map((name) => name.slice(asset.length + 1)).join(", "));
  return notes;
}

export function GraphView({ assets, params: { focus, side, column, select } }: { assets: Asset[]; params: Params }) {
  const lineage = useAnswer<Lineage>(column ? "lineage" : null, { column });
  const notes = useMemo(() => (lineage?.ok ? notesOf(lineage.data) : undefined), [lineage]);
  const shown = useMemo(
    () => (notes ? assets.filter(({ asset }) => notes.has(asset)) : focus ? around(assets, focus, side) : assets),
    [assets, notes, focus, side],
  );
  if (!assets.length) return <NoAssets />;

  const selected = assets.find(({ asset }) => asset === select);
  const subject = column ?? focus;
  const picture = shown.length ? (
    <Picture assets={shown} selected={select} notes={notes} />
  ) : (
    <Empty title={`There is no asset ${focus}`} />
  );
  return (
    <div class="graph">
      <div class="graph-main">
        <div class="toolbar">
          {subject ? (
            <>
              <span>
                {column ? "Following" : "Focused on"} <b>{subject}</b>
              </span>
              {!column && (
                <Choice label="Side" options={SIDES} chosen={side ?? ""} href={(value) => linkWith({ side: value })} />
              )}
              <span class="grow soft">
                {count(shown.length)} of {countOf(assets.length, "asset")}
              </span>
              <a href={link(["graph"], { select })}>Show all</a>
            </>
          ) : (
            <span class="soft">
              {countOf(assets.length, "asset")}. Select one, or press / to find one. Then focus on it, or follow a
              column.
            </span>
          )}
        </div>
        {column ? <Loaded answer={lineage}>{() => picture}</Loaded> : picture}
      </div>
      {selected && <Panel key={select} asset={selected} />}
    </div>
  );
}
