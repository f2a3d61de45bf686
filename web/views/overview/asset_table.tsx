import { useEffect, useRef, useState } from "preact/hooks";
import { amend, assetLink, linkWith, type Params } from "../../base/address.ts";
import { count } from "../../base/format.ts";
import { Choice } from "../../parts/choice.tsx";
import { Icon, kindIcon } from "../../parts/icon.tsx";
import { Badge, useStates } from "../../parts/state.tsx";
import { NextFiring, None, When } from "../../parts/text.tsx";
import type { Asset } from "../../server/types.ts";

const PAGE_ROWS = 40;

type Order = (a: Asset, b: Asset) => number;
const byText = (a: string, b: string) => Number(a > b) - Number(a < b);

/** Without one of these, the order is that of the graph. */
const ORDERS = new Map<string, Order>([
  ["name", (a, b) => byText(a.asset, b.asset)],
  ["rows", (a, b) => (b.rows ?? -1) - (a.rows ?? -1)],
  ["built", (a, b) => byText(a.lastSuccessAt ?? "", b.lastSuccessAt ?? "")],
  ["next", (a, b) => byText(a.nextFiringAt ?? "~", b.nextFiringAt ?? "~")],
]);

/** How many rows to draw. It grows as `end`, which follows them, comes into sight. */
function useRowsInSight(total: number) {
  const [shown, setShown] = useState(PAGE_ROWS);
  const end = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    if (!end.current) return;
    const observer = new IntersectionObserver((entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) setShown(shown * 2);
    });
    observer.observe(end.current);
    return () => observer.disconnect();
  }, [shown, total]);
  return { shown, end };
}

export function AssetTable({ assets, params: { search, state, sort } }: { assets: Asset[]; params: Params }) {
  const stateOf = useStates();
  const words = (search ?? "").toLowerCase().split(" ");
  const found = assets.filter((asset) => {
    const text = `${asset.asset} ${asset.kind} ${asset.description ?? ""}`.toLowerCase();
    return (!state || stateOf(asset).word === state) && words.every((word) => text.includes(word));
  });
  const order = ORDERS.get(sort ?? "");
  if (order) found.sort(order);
  const { shown, end } = useRowsInSight(found.length);

  const totals = new Map<string, number>();
  for (const { word } of assets.map(stateOf)) totals.set(word, (totals.get(word) ?? 0) + 1);
  const states = [...totals]
    .sort(([a], [b]) => byText(a, b))
    .map(([word, total]): [string, string] => [word, `${word} ${count(total)}`]);
  const heading = (name: string, text: string, look?: string) => (
    <th class={look}>
      <a href={linkWith({ sort: sort === name ? null : name })} aria-current={sort === name}>
        {text}
      </a>
    </th>
  );

  return (
    <>
      <div class="row wrap">
        <input
          type="search"
          aria-label="Search assets"
          placeholder="Search names and descriptions"
          value={search ?? ""}
          onInput={(event) => amend({ search: event.currentTarget.value })}
        />
        <Choice
          label="States"
          options={[["", "all"], ...states]}
          chosen={state ?? ""}
          href={(word) => linkWith({ state: word })}
        />
      </div>
      <div class="card">
        <table class="list assets" aria-label="Assets">
          <thead>
            <tr>
              {heading("name", "Asset")}
              <th>State</th>
              <th class="wide">About</th>
              {heading("rows", "Rows", "number")}
              {heading("built", "Built", "number")}
              {heading("next", "Next", "number wide")}
            </tr>
          </thead>
          <tbody>
            {found.slice(0, shown).map((asset) => (
              <tr key={asset.asset}>
                <td>
                  <a class="name" href={assetLink(asset.asset)} title={`${asset.asset} (${asset.kind})`}>
                    <Icon name={kindIcon(asset.kind)} />
                    {asset.asset}
                  </a>
                </td>
                <td>
                  <Badge {...stateOf(asset)} />
                </td>
                <td class="wide soft" title={asset.explanation}>
                  {(!asset.failure && asset.explanation) || asset.description}
                </td>
                <td class="number">{asset.rows === null ? <None /> : count(asset.rows)}</td>
                <td class="number soft">
                  <When time={asset.lastSuccessAt} />
                </td>
                <td class="number soft wide">
                  <NextFiring time={asset.nextFiringAt} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        {!found.length && <p class="none">No asset matches.</p>}
        {found.length > shown && (
          <p class="none" ref={end}>
            and {count(found.length - shown)} more
          </p>
        )}
      </div>
    </>
  );
}
