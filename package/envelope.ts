// What a server and the program both answer with, and the error that a failure becomes.
import type { Problem } from "./read.d.ts";

export interface Request {
  sql: string;
  params: (string | number | boolean | null)[];
  limit: number | undefined;
  signal: AbortSignal;
}

interface Envelope {
  ok: boolean;
  problems: Problem[];
  data: { rows: unknown[]; truncatedRows: number };
}

export class ReadError extends Error {
  readonly code: string;
  readonly problem: Problem;

  constructor(problem: Problem, options?: { cause?: unknown }) {
    super(`${problem.code}: ${problem.message}. ${problem.hint}`, options);
    this.name = "ReadError";
    this.code = problem.code;
    this.problem = problem;
  }
}

export function failure(code: string, message: string, hint: string, cause?: unknown): ReadError {
  const problem: Problem = { severity: "error", code, message, hint, docs: `croft docs ${code}` };
  return new ReadError(problem, cause === undefined ? undefined : { cause });
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

const isInexact = (token: string) => /^-?\d{16,}$/.test(token) && BigInt(token.replace("-", "")) > 2 ** 53;

/** A JSON column comes with all of its digits. An integer in it that no number holds is text, as in other columns. */
function parseExactly(text: string) {
  const quoted = (token: string) => (isInexact(token) ? `"${token}"` : token);
  return JSON.parse(/[:,[]\s*-?\d{16}/.test(text) ? text.replace(STRING_OR_NUMBER, quoted) : text);
}

/** The data of an envelope; undefined if the text is none. Throws its first error. */
export function dataOf(text: string): Envelope["data"] | undefined {
  let envelope: Envelope | null;
  try {
    envelope = parseExactly(text);
  } catch {
    return undefined;
  }
  if (!Array.isArray(envelope?.problems)) return undefined;
  const problem = envelope.problems.find(({ severity }) => severity === "error");
  if (problem) throw new ReadError(problem);
  return envelope.ok && Array.isArray(envelope.data?.rows) ? envelope.data : undefined;
}
