import { useEffect, useRef } from "preact/hooks";
import { Loaded } from "../../parts/loaded.tsx";
import { useAnswer } from "../../server/use_answer.ts";
import type { TabProps } from "./tab.ts";

const SQL =
  /(?<comment>--.*|\/\*[\s\S]*?\*\/)|(?<string>'[^']*')|"[^"]*"|(?<literal>\b\d[\d._]*\b)|(?<keyword>\b(?:select|from|where|group|order|by|all|having|qualify|limit|with|as|on|using|(?:left|right|full|inner|cross|semi|anti|asof) join|join|and|or|not|in|is|null|case|when|then|else|end|distinct|union|over|partition|filter|between|like|desc|asc|exclude|interval)\b)/gi;
const TYPESCRIPT =
  /(?<comment>\/\/.*|\/\*[\s\S]*?\*\/)|(?<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`)|(?<literal>\b(?:\d[\d._]*n?|true|false|null)\b)|(?<keyword>\b(?:import|export|default|from|const|let|async|await|function|return|yield|if|else|for|of|while|try|catch|throw|new|type|interface)\b)/g;

interface Piece {
  text: string;
  kind?: string;
}

/** Colours by pattern alone. Every character is kept, so a wrong guess costs only a colour. */
function linesOf(code: string, pattern: RegExp) {
  const lines: Piece[][] = [[]];
  const add = (text: string, kind?: string) =>
    text.split("\n").forEach((part, index) => {
      if (index) lines.push([]);
      lines.at(-1)?.push({ text: part, kind });
    });
  let end = 0;
  for (const { 0: text, index, groups = {} } of code.matchAll(pattern)) {
    add(code.slice(end, index));
    add(
      text,
      Object.keys(groups).find((kind) => groups[kind]),
    );
    end = index + text.length;
  }
  add(code.slice(end).trimEnd());
  return lines;
}

function Source({ file, code, marked }: { file: string; code: string; marked?: number }) {
  const box = useRef<HTMLOListElement>(null);
  useEffect(() => void box.current?.children[(marked ?? 0) - 1]?.scrollIntoView({ block: "nearest" }), [marked]);
  return (
    <div class="card source">
      <h3>{file}</h3>
      <ol ref={box}>
        {linesOf(code, file.endsWith(".sql") ? SQL : TYPESCRIPT).map((pieces, index) => (
          <li key={index} aria-current={index + 1 === marked}>
            {pieces.map(({ text, kind }) => (kind ? <span class={kind}>{text}</span> : text))}
          </li>
        ))}
      </ol>
    </div>
  );
}

export function Code({ asset: { asset, failure }, params: { line } }: TabProps) {
  const answer = useAnswer<{ file: string; code: string }>("code", { asset });
  return (
    <Loaded answer={answer}>
      {(source) => (
        <Source {...source} marked={line ? Number(line) : failure?.file === source.file ? failure.line : undefined} />
      )}
    </Loaded>
  );
}
