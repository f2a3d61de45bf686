// A few rows of a table that is in an engine, and has no copy here for the page to query.
import { Grid } from "../../parts/grid.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Problems } from "../../parts/problem.tsx";
import type { Description } from "../../server/types.ts";
import { useAnswer } from "../../server/use_answer.ts";
import type { TabProps } from "./tab.ts";

export function Sample({ asset: { asset, engine } }: TabProps) {
  const answer = useAnswer<Description>("describe", { asset });
  return (
    <>
      <p class="soft">
        The rows are in the engine {engine}. For more of them:{" "}
        <code>{`croft query --engine ${engine} "SELECT * FROM ${asset}"`}</code>
      </p>
      <Loaded answer={answer}>
        {({ sample }) =>
          sample ? <Grid label={`Rows of ${asset}`} {...sample} /> : <Problems of={answer?.problems ?? []} />
        }
      </Loaded>
    </>
  );
}
