// The SQL that was run is in the address, so a link, a reload or the back button runs it again.
import { useLayoutEffect, useState } from "preact/hooks";
import { address, go, link, linkWith } from "../../base/address.ts";
import { save, saved } from "../../base/saved.ts";
import { useStore } from "../../base/store.ts";
import { shortType } from "../../base/values.ts";
import { Icon } from "../../parts/icon.tsx";
import { Loaded } from "../../parts/loaded.tsx";
import { Empty, Problems } from "../../parts/problem.tsx";
import { useAnswer, useRequest } from "../../server/use_answer.ts";
import { Editor, type Tables } from "./editor.tsx";
import { queryToShow, Result } from "./result.tsx";

const RUN_KEYS = /Mac|iP/.test(navigator.platform) ? "⌘ Enter" : "Ctrl Enter";

function Table({ name, columns }: { name: string; columns: Tables[string] }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="clip">{name}</summary>
      {isOpen &&
        columns.map((column) => (
          <div key={column.name} class="row">
            <span class="grow clip">{column.name}</span>
            <small class="clip">{shortType(column.type)}</small>
          </div>
        ))}
      <a href={link(["query"], { sql: `FROM ${name} LIMIT 100` })}>Show rows</a>
    </details>
  );
}

export function QueryView() {
  const { params } = useStore(address);
  const sql = params.sql ?? "";
  const tables = useAnswer<{ tables: Tables }>("tables")?.data.tables;
  const [draft, setDraft] = useState(sql || saved("draft"));
  // Each press of Run is a request of its own, and Stop is none.
  const [attempt, setAttempt] = useState({ count: 0, stopped: "" });
  const isWanted = sql && attempt.stopped !== sql;
  const answer = useRequest(isWanted ? `${attempt.count} ${sql}` : "", (signal) => queryToShow(sql, signal), "");
  useLayoutEffect(() => void (sql && setDraft(sql)), [sql]);

  function onInput(text: string) {
    setDraft(text);
    save("draft", text);
  }
  function onRun(text: string) {
    setAttempt({ count: attempt.count + 1, stopped: "" });
    go(linkWith({ sql: text.trim() && text }));
  }

  return (
    <div class="query">
      <aside class="tables wide" aria-label="Tables">
        <h3>Tables</h3>
        {Object.entries(tables ?? {}).map(([name, columns]) => (
          <Table key={name} name={name} columns={columns} />
        ))}
      </aside>
      <div class="query-main">
        <div class="editor-box">
          <Editor
            text={draft}
            tables={tables}
            problem={draft === sql && !answer?.ok ? answer?.problems[0] : undefined}
            onInput={onInput}
            onRun={onRun}
          />
          {isWanted && !answer ? (
            <button type="button" onClick={() => setAttempt({ count: attempt.count + 1, stopped: sql })}>
              <Icon name="stop" />
              Stop query
            </button>
          ) : (
            <button type="button" class="primary" aria-label="Run query" onClick={() => onRun(draft)}>
              <Icon name="play" />
              Run <kbd class="wide">{RUN_KEYS}</kbd>
            </button>
          )}
        </div>
        {isWanted && answer?.ok && <Problems of={answer.problems} />}
        {isWanted ? (
          <Loaded answer={answer}>{(result) => <Result result={result} params={params} />}</Loaded>
        ) : (
          <Empty title={sql ? "The query was stopped" : "Ask the tables something"}>
            <p>One read-only statement, in DuckDB's SQL. Names are completed as you type.</p>
          </Empty>
        )}
      </div>
    </div>
  );
}
