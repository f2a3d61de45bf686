// The selected asset, beside the graph.
import { assetLink, focusLink, link, linkWith } from "../../base/address.ts";
import { count } from "../../base/format.ts";
import { AssetActions } from "../../parts/buttons.tsx";
import { Icon } from "../../parts/icon.tsx";
import { Log } from "../../parts/log.tsx";
import { Problems } from "../../parts/problem.tsx";
import { Questions } from "../../parts/question.tsx";
import { Badge, useStates } from "../../parts/state.tsx";
import { AssetLinks, None, When } from "../../parts/text.tsx";
import type { Asset, Description } from "../../server/types.ts";
import { useAnswer } from "../../server/use_answer.ts";

export function Panel({ asset }: { asset: Asset }) {
  const name = asset.asset;
  const columns = useAnswer<Description>("describe", { asset: name })?.data.columns ?? [];
  const problem = asset.waitingFor ?? asset.failure;
  const select = (other: string) => linkWith({ select: other });
  const own = columns.map((column) => column.name).filter((column) => column !== "_loaded_at");
  return (
    <aside class="panel" aria-label={name}>
      <div class="row">
        <h2 class="clip">
          <a href={assetLink(name)}>{name}</a>
        </h2>
        <Badge {...useStates()(asset)} />
        <span class="grow" />
        <a class="button plain" aria-label="Close" href={linkWith({ select: null })}>
          <Icon name="close" />
        </a>
      </div>
      {asset.description && <p class="soft">{asset.description}</p>}
      <div class="row">
        <a class="button" href={focusLink(name)}>
          Focus
        </a>
        <span class="grow" />
        <AssetActions asset={asset} />
      </div>
      <Questions asset={name} />
      {problem ? <Problems of={[problem]} /> : asset.explanation && <p class="soft">{asset.explanation}</p>}
      <dl class="facts">
        <dt>Rows</dt>
        <dd>{asset.rows === null ? <None /> : count(asset.rows)}</dd>
        <dt>Built</dt>
        <dd>
          <When time={asset.lastSuccessAt} />
        </dd>
        <dt>Reads</dt>
        <dd>
          <AssetLinks names={asset.reads} to={select} />
        </dd>
        <dt>Read by</dt>
        <dd>
          <AssetLinks names={asset.readBy} to={select} />
        </dd>
        <dt>Follow</dt>
        <dd>
          <AssetLinks names={own} to={(column) => link(["graph"], { column: `${name}.${column}`, select: name })} />
        </dd>
      </dl>
      <h3>Log</h3>
      <Log asset={name} />
    </aside>
  );
}
