// Errors that reach the user as problems, and the place in their code that one came from.
import { dirname, relative } from "node:path";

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

/** For a problem that is not the code's, so that it gets no place from the stack. */
export const NO_PLACE: Place = { file: undefined, line: 0 };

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
const FRAME = /^ +at (?:async )?(?:[^/\n]* \()?(?:file:\/\/)?(\/.*?):(\d+)(?::(\d+))?\)?$/gm;
/** The bundler would fix import.meta.dir at where it ran, and in a test Bun.main is the test's file. */
const RUNTIME = `${dirname(process.execPath)}/runtime/`;

/** Whether a file is the user's own source: neither a package nor part of this runtime. */
export const isUserFile = (path: string): boolean =>
  !path.startsWith(RUNTIME) && !relative(ROOT, path).split("/").includes("node_modules");

export const projectPath = (path: string): string => relative(ROOT, path);

/** The frames of a stack trace that lie in a file, innermost first. */
export function framesOf(stack: unknown): { path: string; line: number; column: number }[] {
  const frames = typeof stack === "string" ? [...stack.matchAll(FRAME)] : [];
  return frames.map(([, path, line, column]) => ({ path, line: Number(line), column: Number(column ?? 0) }));
}

/** The innermost frame of the user's own code in a stack trace. */
export function placeIn(stack: unknown): Place {
  const frame = framesOf(stack).find(({ path }) => isUserFile(path));
  return frame ? { file: projectPath(frame.path), line: frame.line, column: frame.column } : {};
}

/** An error's stack trace, without the frames of this runtime. */
export const traceOf = ({ stack, message }: Error): string =>
  String(stack ?? message)
    .split("\n")
    .filter((line) => !line.includes(RUNTIME))
    .join("\n");

function describeThrown(thrown: unknown): string {
  if (!(thrown instanceof Error)) return `the code threw ${Bun.inspect(thrown, { compact: true, depth: 2 })}`;
  const text = thrown.name === "Error" && thrown.message ? thrown.message : `${thrown.name}: ${thrown.message}`;
  return thrown.cause instanceof Error ? `${text} (${thrown.cause.message})` : text;
}

/** The status of a failed request, as ctx.http and SDKs put it on what they throw. */
export function statusOf(thrown: unknown): number | undefined {
  const { status } = (thrown ?? {}) as { status?: unknown };
  return typeof status === "number" && status >= 400 ? status : undefined;
}

export const isTransientStatus = (status: number): boolean => status === 408 || status === 429 || status >= 500;

/** What to do about a server's refusal, whether ctx.http or an SDK reports it. */
export function adviceOnStatus(status: number): string {
  if (status === 429) return "Set or lower the asset's `rateLimit`, or check the account's quota; then run again.";
  if (status >= 500) return "The fault is the server's; run again later.";
  if (status === 401 || status === 403) return "Check the credentials; `croft secrets` shows which are set.";
  if (status === 202) return "The file is not ready yet; run again later.";
  if (status < 400) return "Only a 200 brings the whole file. Check the URL, and any cache in front of the server.";
  return "Check the URL and what the request sends.";
}

const CERTIFICATE_CODES = /CERT|_CRL|CRL_|^UNABLE_TO_VERIFY|^INVALID_(CA|PURPOSE)$|^HOSTNAME_MISMATCH$/;

/** What to do if the error, or the cause that an SDK gives for it, is a certificate that was not accepted. */
export function adviceOnCertificate(thrown: unknown): string | undefined {
  const errors = thrown instanceof Error ? ([thrown, thrown.cause] as (NodeJS.ErrnoException | undefined)[]) : [];
  return errors.some((error) => CERTIFICATE_CODES.test(String(error?.code)))
    ? "Check the server's certificate. If a private CA signed it, set NODE_EXTRA_CA_CERTS: see `croft docs http`."
    : undefined;
}

/** Whether it is an SDK's word for a connection that failed, or for an error inside a stream. */
export const isUnanswered = (thrown: unknown): boolean =>
  thrown instanceof Error && /^API(Connection|Error$)/.test(thrown.constructor.name);

const NETWORK_CODES =
  /^(Connection(Refused|Closed)|FailedToOpenSocket|E(CONN[A-Z]+|TIMEDOUT|NOTFOUND|AI_AGAIN|PIPE|(HOST|NET)UNREACH))$|CONNECTION_(CLOSED|TIMEOUT|REFUSED)$/;

/** Whether the network or a busy server is to blame, by what fetch, an SDK or a database's client says. */
export function isTransient(thrown: unknown, depth = 0): boolean {
  if (!(thrown instanceof Error) || adviceOnCertificate(thrown)) return false;
  const status = statusOf(thrown);
  if (status) return isTransientStatus(status);
  if (thrown instanceof Problem) return thrown.fields.details?.transient === true;
  const { code } = thrown as NodeJS.ErrnoException;
  if (thrown.name === "TimeoutError" || isUnanswered(thrown) || NETWORK_CODES.test(String(code))) return true;
  return depth < 5 && isTransient(thrown.cause, depth + 1);
}

/** How SDKs say that they found no key in the environment. */
const LACKS_KEY = /(missing|could not resolve).*api.?key|api.?key.*missing/i;
const KEY_ADVICE =
  "List the key's name in the asset's `secrets`, and set it with `croft secrets set NAME`: code sees no other name in .env.";

function adviceOnThrown(thrown: unknown, message: string): string | undefined {
  const status = statusOf(thrown);
  if (status) return adviceOnStatus(status);
  if (LACKS_KEY.test(message)) return KEY_ADVICE;
  const unanswered = "The server gave no whole answer. Check the address and the network, or run again later.";
  return adviceOnCertificate(thrown) ?? (isUnanswered(thrown) ? unanswered : undefined);
}

/** Source that does not parse, or an import that leads nowhere. */
function loadProblem(cause: BuildMessage | ResolveMessage): ProblemJson {
  const { position } = cause;
  const place = position ? { file: projectPath(position.file), line: position.line, column: position.column } : {};
  if (!(cause instanceof ResolveMessage))
    return { code: "ASSET_INVALID", message: cause.message, hint: "Correct the TypeScript at this place.", ...place };
  const { specifier } = cause;
  const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
  const hint = /^[./]/.test(specifier)
    ? "Correct the path; it is relative to the file that imports it."
    : /croft|zabaca/i.test(name)
      ? "Did you mean `@zabaca/croft`? It needs no installing."
      : `Install it in the project's folder: \`npm install ${name}\`.`;
  const message = `cannot find "${specifier}" to import`;
  return { code: "ASSET_INVALID", message, hint, details: { specifier }, ...place };
}

/** Whatever was thrown, as a problem: ASSET_CODE_ERROR unless it has a code of croft's or from fail(). */
export function toProblem(thrown: unknown): ProblemJson {
  if (thrown instanceof AggregateError && thrown.errors[0] instanceof BuildMessage) return toProblem(thrown.errors[0]);
  if (thrown instanceof BuildMessage || thrown instanceof ResolveMessage) return loadProblem(thrown);
  const place = thrown instanceof Error ? placeIn(thrown.stack) : {};
  if (thrown instanceof Problem) return { code: thrown.code, message: thrown.message, ...place, ...thrown.fields };
  const message = describeThrown(thrown);
  const details = isTransient(thrown) ? { transient: true } : undefined;
  return { code: "ASSET_CODE_ERROR", message, hint: adviceOnThrown(thrown, message), details, ...place };
}

/** A failed write of croft's own, as DISK_FULL or IO_ERROR. */
export function diskProblem(cause: unknown, doing: string): Problem {
  const { code = "", message } = cause as NodeJS.ErrnoException;
  const full = ["ENOSPC", "EDQUOT", "EFBIG", "SQLITE_FULL"].includes(code);
  return new Problem(full ? "DISK_FULL" : "IO_ERROR", `cannot ${doing}: ${message}`, NO_PLACE);
}
