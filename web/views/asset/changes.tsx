// What one write did to the table, chosen from the latest.
import { link, linkWith } from "../../base/address.ts";
import { clockTime, count } from "../../base/format.ts";
import { valueText } from "../../base/values.ts";
import { Loaded } from "../../parts/loaded.tsx";
import { Problems } from "../../parts/problem.tsx";
import { Counts, Value, When } from "../../parts/text.tsx";
import type { Changes, Step } from "../../server/types.ts";
import { useAnswer } from "../../server/use_answer.ts";
import type { TabProps } from "./tab.ts";

const TONES = { added: "good", updated: "warn", deleted: "bad" };

function Cell({ row: { before, after }, name }: { row: Changes["rows"][number]; name: string }) {
  if (!before || !after || valueText(before[name]) === valueText(after[name]))
    return <Value of={(after ?? before)?.[name]} />;
  return (
    <>
      <del>
        <Value of={before[name]} />
      </del>{" "}
      <ins>
        <Value of={after[name]} />
      </ins>
    </>
  );
}

function Write({ changes }: { changes: Changes }) {
  const { runId, at, rows, columns, undo, added, updated, deleted } = changes;
  const names = [...new Set(rows.flatMap(({ before, after }) => Object.keys({ ...before, ...after })))];
  const notes = [
    columns.length > 0 && `Updated in ${columns.map(({ name, changed }) => `${name} (${count(changed)})`).join(", ")}.`,
    rows.length > 0 && rows.length < added + updated + deleted && "The first rows of each kind are shown.",
  ];
  return (
    <>
      <div class="row wrap">
        <h2>
          <a href={link(["runs", runId])}>Run {runId}</a>
        </h2>
        <Counts {...changes} />
        <span class="grow soft">{clockTime(at)}</span>
        {undo && (
          <span class="soft">
            <code>{undo}</code> takes it back
          </span>
        )}
      </div>
      {notes.some(Boolean) && <p class="soft">{notes.filter(Boolean).join(" ")}</p>}
      {rows.length > 0 && (
        <div class="card">
          <table class="list values" aria-label="Changed rows">
            <thead>
              <tr>
                <td />
                {names.map((name) => (
                  <th key={name}>{name}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map((row, index) => (
                <tr key={index}>
                  <td class={`tone ${TONES[row.change]}`}>{row.change}</td>
                  {names.map((name) => (
                    <td key={name}>
                      <Cell row={row} name={name} />
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </>
  );
}

export function ChangesTab({ asset: { asset }, params: { run } }: TabProps) {
  const steps = useAnswer<{ steps: Step[] }>("asset-steps", { asset })?.data.steps ?? [];
  const answer = useAnswer<Changes>("changes", { asset, run });
  return (
    <div class="split">
      <nav class="writes" aria-label="Writes">
        {steps
          .filter(({ rows }) => rows.added + rows.updated + rows.deleted > 0)
          .map(({ runId, rows, finishedAt }) => (
            <a key={runId} href={linkWith({ run: runId })} aria-current={runId === (run ?? answer?.data.runId)}>
              <b>Run {runId}</b>
              <When time={finishedAt} />
              <Counts {...rows} />
            </a>
          ))}
      </nav>
      <div class="stack">
        <Loaded answer={answer}>{(changes) => <Write changes={changes} />}</Loaded>
        {answer?.ok && <Problems of={answer.problems} />}
      </div>
    </div>
  );
}
