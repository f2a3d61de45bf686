// Errors that reach the user as problems, and the place in their code that one came from.
import { relative } from "node:path";

/** The public shape of a problem, as far as the worker fills it in. */
export interface ProblemJson {
  code: string;
  message: string;
  hint?: string;
  file?: string;
  line?: number;
  column?: number;
  effect?: string;
  details?: Record<string, unknown>;
  /** Croft opens the hint with a did-you-mean when one of the candidates is near the word. */
  suggest?: { word: string; candidates: readonly string[] };
  /** The code is the user's own, from fail(). */
  own?: boolean;
}

export type Place = Pick<ProblemJson, "file" | "line" | "column">;

/** An error with a code from src/base/codes.def. Its message starts in lower case and has no full stop. */
export class Problem extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly fields: Omit<ProblemJson, "code" | "message"> = {},
  ) {
    super(message);
    this.name = code;
  }
}

const ROOT = process.cwd();
const FRAME = /^\s+at (?:async )?(?:[^/]* \()?(?:file:\/\/)?(\/.*?):(\d+)(?::(\d+))?\)?$/;

/** Whether a file is the user's own source: neither a package nor part of this runtime. */
export const isUserFile = (path: string): boolean =>
  !path.startsWith(`${import.meta.dir}/`) && !relative(ROOT, path).split("/").includes("node_modules");

export const projectPath = (path: string): string => relative(ROOT, path);

/** The innermost frame of the user's own code in a stack trace. */
export function placeIn(stack: unknown): Place {
  for (const text of typeof stack === "string" ? stack.split("\n") : []) {
    const [, path, line, column] = FRAME.exec(text) ?? [];
    if (path && isUserFile(path)) return { file: projectPath(path), line: Number(line), column: Number(column ?? 0) };
  }
  return {};
}

function describeThrown(thrown: unknown): string {
  if (!(thrown instanceof Error)) return `the code threw ${Bun.inspect(thrown, { compact: true, depth: 2 })}`;
  const text = thrown.name === "Error" && thrown.message ? thrown.message : `${thrown.name}: ${thrown.message}`;
  return thrown.cause instanceof Error ? `${text} (${thrown.cause.message})` : text;
}

/** Whatever was thrown, as a problem: ASSET_CODE_ERROR unless it has a code of croft's or from fail(). */
export function toProblem(thrown: unknown): ProblemJson {
  const place = thrown instanceof Error ? placeIn(thrown.stack) : {};
  if (thrown instanceof Problem) return { code: thrown.code, message: thrown.message, ...place, ...thrown.fields };
  return { code: "ASSET_CODE_ERROR", message: describeThrown(thrown), ...place };
}
