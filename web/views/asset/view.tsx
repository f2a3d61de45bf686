import type { FunctionComponent } from "preact";
import { assetLink, focusLink } from "../../base/address.ts";
import { countOf } from "../../base/format.ts";
import { AssetActions } from "../../parts/buttons.tsx";
import { Choice } from "../../parts/choice.tsx";
import { Log } from "../../parts/log.tsx";
import { Problems } from "../../parts/problem.tsx";
import { Questions } from "../../parts/question.tsx";
import { Badge, useStates } from "../../parts/state.tsx";
import { NextFiring, When } from "../../parts/text.tsx";
import type { Asset, Problem } from "../../server/types.ts";
import { About } from "./about.tsx";
import { Calls } from "./calls.tsx";
import { ChangesTab } from "./changes.tsx";
import { Checks } from "./checks.tsx";
import { Code } from "./code.tsx";
import { Data } from "./data.tsx";
import { History } from "./history.tsx";
import { Sample } from "./sample.tsx";
import { hasTable, type TabProps } from "./tab.ts";

const TABS: [string, string, FunctionComponent<TabProps>, (asset: Asset) => unknown][] = [
  ["", "About", About, () => true],
  ["data", "Data", Data, hasTable],
  ["sample", "Sample", Sample, ({ remote }) => remote],
  ["checks", "Checks", Checks, ({ file, kind }) => file && kind !== "publish"],
  ["changes", "Changes", ChangesTab, hasTable],
  ["history", "History", History, () => true],
  ["calls", "Calls", Calls, ({ kind }) => kind === "transform"],
  ["code", "Code", Code, ({ file }) => file],
  ["log", "Log", ({ asset }) => <Log asset={asset.asset} />, () => true],
];

export function AssetView({ asset, problems, tab, params }: TabProps & { problems: Problem[]; tab?: string }) {
  const name = asset.asset;
  const tabs = TABS.filter(([, , , applies]) => applies(asset));
  const [chosen = "", , Tab = About] = tabs.find(([id]) => id === tab) ?? [];
  const first = asset.waitingFor ?? asset.failure;
  const others = problems.filter((problem) => problem.asset === name && problem.code !== first?.code);
  return (
    <div class={chosen === "data" || chosen === "log" ? "page fill" : "page"}>
      <div class="title">
        <div class="grow">
          <h1>
            {name} <Badge {...useStates()(asset)} />
          </h1>
          <p class="soft">
            {[asset.engine ? `sql on ${asset.engine}` : asset.kind, asset.rows !== null && countOf(asset.rows, "row")]
              .filter(Boolean)
              .join(" · ")}
            {asset.lastSuccessAt && [" · built ", <When key="built" time={asset.lastSuccessAt} />]}
            {asset.nextFiringAt && [" · next firing: ", <NextFiring key="next" time={asset.nextFiringAt} />]}
            {!asset.failure && asset.explanation && ` · ${asset.explanation}`}
          </p>
        </div>
        <div class="row">
          <a class="button" href={focusLink(name)}>
            Graph
          </a>
          <AssetActions asset={asset} />
        </div>
      </div>
      <Choice
        label="Parts of the asset"
        class="tabs"
        options={tabs.map(([id, text]) => [id, text])}
        chosen={chosen}
        href={(id) => assetLink(name, id)}
      />
      {chosen === "" && <Questions asset={name} />}
      {["", "code", "log"].includes(chosen) && <Problems of={first ? [first, ...others] : others} />}
      <Tab asset={asset} params={params} />
    </div>
  );
}
