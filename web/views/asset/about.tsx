import { Loaded } from "../../parts/loaded.tsx";
import { Problems } from "../../parts/problem.tsx";
import { AssetLinks, Prose } from "../../parts/text.tsx";
import type { Description, Profile } from "../../server/types.ts";
import { useAnswer } from "../../server/use_answer.ts";
import { Columns } from "./columns.tsx";
import { hasTable, type TabProps } from "./tab.ts";

export function About({ asset }: TabProps) {
  const params = { asset: asset.asset };
  const description = useAnswer<Description>("describe", params);
  const profile = useAnswer<Profile>(hasTable(asset) ? "profile" : null, params);
  return (
    <>
      {asset.description && <p class="lead">{asset.description}</p>}
      <Loaded answer={description}>
        {(data) => (
          <>
            <dl class="facts">
              {data.behavior && (
                <div>
                  <dt>A run</dt>
                  <dd>
                    <Prose text={data.behavior} />
                  </dd>
                </div>
              )}
              <dt>Reads</dt>
              <dd>
                <AssetLinks names={asset.reads} />
              </dd>
              <dt>Read by</dt>
              <dd>
                <AssetLinks names={asset.readBy} />
              </dd>
            </dl>
            {profile && <Problems of={profile.problems} />}
            {data.columns.length > 0 && (
              <Columns asset={asset.asset} description={data} profile={profile?.ok ? profile.data : undefined} />
            )}
            {asset.rows === null && (
              <p class="soft">It has not been built. Preview shows its rows, and writes nothing.</p>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
