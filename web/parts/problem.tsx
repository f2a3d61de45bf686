import type { ComponentChildren } from "preact";
import { assetLink } from "../base/address.ts";
import { sentence } from "../base/format.ts";
import type { Problem } from "../server/types.ts";
import { Prose } from "./text.tsx";

function Place({ problem: { asset, file, line, column = 1 } }: { problem: Problem }) {
  if (!file) return line ? <span>{`line ${line}, column ${column}`}</span> : null;
  const text = line ? `${file}:${line}` : file;
  const isOwn = asset && file.split("/").at(-1)?.startsWith(`${asset}.`);
  return isOwn ? (
    <a href={assetLink(asset, "code", { line: line ? String(line) : null })}>{text}</a>
  ) : (
    <span>{text}</span>
  );
}

/** Its cause, what became of the data, and the fix. */
export function ProblemText({ problem }: { problem: Problem }) {
  const samples = problem.details?.failures?.flatMap?.((failure) => failure.samples ?? []) ?? [];
  return (
    <div class="problem">
      <p>
        <Prose text={sentence(problem.message)} />
      </p>
      {samples.length > 0 && <pre>{samples.join("\n")}</pre>}
      <p class="soft">
        <Prose text={[problem.effect, problem.hint].filter(Boolean).join(" ")} />
      </p>
      <p class="place">
        <span>{problem.code}</span>
        <Place problem={problem} />
      </p>
    </div>
  );
}

const TONES = { error: "bad", warning: "warn", info: "idle" };

export const Problems = ({ of }: { of: Problem[] }) => (
  <>
    {of.map((problem, index) => (
      <div
        key={index}
        class={`callout ${TONES[problem.severity]}`}
        role={problem.severity === "error" ? "alert" : "note"}
      >
        <ProblemText problem={problem} />
      </div>
    ))}
  </>
);

export const Empty = ({ title, children }: { title: string; children?: ComponentChildren }) => (
  <div class="empty">
    <h2>{title}</h2>
    {children}
  </div>
);
