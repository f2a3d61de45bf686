import type { Params } from "../../base/address.ts";
import { count, countOf } from "../../base/format.ts";
import { ActionButton } from "../../parts/buttons.tsx";
import { Icon } from "../../parts/icon.tsx";
import { useStates } from "../../parts/state.tsx";
import { run } from "../../server/actions.ts";
import type { Overview, Problem } from "../../server/types.ts";
import { AssetTable } from "./asset_table.tsx";
import { Attention, useConcerns } from "./attention.tsx";
import { NoAssets } from "./no_assets.tsx";

export function OverviewView({
  overview,
  problems,
  params,
}: {
  overview: Overview;
  problems: Problem[];
  params: Params;
}) {
  const { assets, schedules } = overview;
  const concerns = useConcerns(assets, problems);
  const stateOf = useStates();
  if (!assets.length) return <NoAssets />;

  const behind = assets.filter((asset) => asset.file && stateOf(asset).tone !== "good").length;
  const rows = assets.reduce((sum, asset) => sum + (asset.kind === "publish" ? 0 : (asset.rows ?? 0)), 0);
  const headline = concerns.length
    ? `${countOf(concerns.length, "thing")} need${concerns.length === 1 ? "s" : ""} attention`
    : behind
      ? `${count(behind)} of ${countOf(assets.length, "asset")} ${behind === 1 ? "is" : "are"} not up to date`
      : "Everything is fresh";
  return (
    <div class="page">
      <div class="title">
        <div class="grow">
          <h1>{headline}</h1>
          <p class="soft">
            {countOf(assets.length, "asset")} · {countOf(rows, "row")} · schedules {schedules}
          </p>
        </div>
        <ActionButton class="primary" onClick={() => run([])}>
          <Icon name="play" />
          Run all
        </ActionButton>
      </div>
      {concerns.length > 0 && <Attention concerns={concerns} />}
      <AssetTable assets={assets} params={params} />
    </div>
  );
}
