// CodeMirror, in a shadow root: there it styles itself without the <style> element that the page's policy forbids.
import { acceptCompletion, autocompletion, type CompletionSource, closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { keywordCompletionSource, PostgreSQL, SQLDialect, schemaCompletionSource } from "@codemirror/lang-sql";
import { bracketMatching } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Compartment, type Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Column, quoteName, shortType } from "../../base/values.ts";
import type { Problem } from "../../server/types.ts";
import { EDITOR_LOOK } from "./editor_look.ts";

export type Tables = Record<string, Column[]>;

const KEYWORDS = `select from where group by all order having qualify limit offset with recursive as on using join left right
  full inner cross semi anti asof and or not in is null true false case when then else end distinct union except intersect over
  partition filter between like ilike desc asc exclude replace interval cast pivot unpivot describe summarize values`;
const DIALECT = SQLDialect.define({
  ...PostgreSQL.spec,
  keywords: KEYWORDS.split(/\s+/).join(" "),
  caseInsensitiveIdentifiers: true,
});

/** Tables, "table.column", keywords, and the bare columns of the tables that the text names. */
function completion(tables: Tables) {
  const option = ({ name, type }: Column) => ({
    label: name,
    apply: /^[a-z_]\w*$/i.test(name) && !KEYWORDS.split(/\s+/).includes(name.toLowerCase()) ? name : quoteName(name),
    detail: shortType(type),
    boost: 1,
  });
  const named = Object.entries(tables);
  const schema = Object.fromEntries(named.map(([table, columns]) => [table, columns.map(option)]));
  const bareColumns: CompletionSource = (context) => {
    const word = context.matchBefore(/[\w.]*/);
    if (!word || word.text.includes(".") || (!word.text && !context.explicit)) return null;
    const words = new Set(context.state.doc.toString().toLowerCase().split(/\W+/));
    return {
      from: word.from,
      options: named.flatMap(([table, columns]) => (words.has(table) ? columns.map(option) : [])),
    };
  };
  const sources = [
    bareColumns,
    schemaCompletionSource({ dialect: DIALECT, schema }),
    keywordCompletionSource(DIALECT, true),
  ];
  return autocompletion({ override: sources, icons: false, interactionDelay: 0 });
}

/** A problem's column counts characters, and the editor's positions count UTF-16 units. */
function diagnostic(doc: Text, { line, column = 1, message }: Problem): Diagnostic[] {
  if (!line || line > doc.lines) return [];
  const { text, from: start, to: end } = doc.line(line);
  const before = [...text].slice(0, column - 1).join("").length;
  const length = text.slice(before).match(/^[\w.]+|^"[^"]*"/)?.[0].length ?? 1;
  return [{ from: start + before, to: Math.min(end, start + before + length), severity: "error", message }];
}

interface Props {
  text: string;
  tables?: Tables;
  /** In the text as it is. */
  problem?: Problem;
  onInput: (text: string) => void;
  onRun: (text: string) => void;
}

export function Editor(props: Props) {
  const { text, tables, problem } = props;
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const latest = useRef(props);
  latest.current = props;
  const completer = useRef(new Compartment()).current;

  useLayoutEffect(() => {
    const root = host.current?.attachShadow({ mode: "open" });
    const run = ({ state }: EditorView) => {
      latest.current.onRun(state.doc.toString());
      return true;
    };
    const view = new EditorView({
      root,
      parent: root,
      extensions: [
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Tab", run: acceptCompletion },
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        [lineNumbers(), history(), closeBrackets(), bracketMatching(), placeholder("SELECT … FROM a table")],
        [DIALECT.language, completer.of([]), EDITOR_LOOK],
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.updateListener.of(
          ({ docChanged, state }) => docChanged && latest.current.onInput(state.doc.toString()),
        ),
      ],
    });
    editor.current = view;
    view.focus();
    return () => view.destroy();
  }, [completer]);

  useLayoutEffect(() => {
    const doc = editor.current?.state.doc;
    if (doc && doc.toString() !== text)
      editor.current?.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
  }, [text]);
  useLayoutEffect(
    () => editor.current?.dispatch({ effects: completer.reconfigure(completion(tables ?? {})) }),
    [tables, completer],
  );
  useLayoutEffect(() => {
    const view = editor.current;
    view?.dispatch(setDiagnostics(view.state, problem ? diagnostic(view.state.doc, problem) : []));
  }, [problem]);

  return <div class="editor" ref={host} />;
}
