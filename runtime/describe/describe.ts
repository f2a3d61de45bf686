// Describes assets: loads each file, runs none of its functions, and tells croft what it defines.
// It judges no option; src/project/code_asset.c does.
import { readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { EXPORTS, loadDefinition } from "../definition.ts";
import { Problem, type ProblemJson, projectPath, toProblem } from "../problem.ts";
import { ask, send } from "../protocol.ts";
import { redact, type SecretForms, setSecrets } from "../secrets.ts";
import { type Bundle, bundle } from "./bundle.ts";
import { definitionOf, fingerprint } from "./fingerprint.ts";
import {
  findDatabase,
  findRequests,
  findUses,
  type Occurrence,
  occurrenceOf,
  type Use,
  usesCheckpoint,
} from "./inspect.ts";
import { findLibraryUse, type LibraryUse } from "./library.ts";
import { type Outline, optionsToJson, outline } from "./options.ts";
import { hasLookedOutside, watchTopLevel } from "./watch.ts";

export interface DescribeJob {
  job: "describe";
  files: string[];
  /** If given, only these are loaded: by asset, the definition that it must have, or true for any. */
  loadable?: Record<string, string | true>;
}

/** The ledger keeps these. */
interface Description extends Partial<Pick<Outline, "kind" | "lines" | "stated">> {
  definition?: string;
  library?: LibraryUse;
  /** It is not among the loadable, and so what follows is missing. */
  unloaded?: true;
  /** Why the file did not load. What follows is then missing. */
  problem?: ProblemJson;
  options?: unknown;
  /** With `prune`: the fingerprint that the code would have without it. */
  unpruned?: string;
  /** The fingerprint. */
  code?: string;
  requests?: Occurrence;
  unmetered?: Occurrence[];
  uses?: Record<string, Use>;
  checkpoints?: boolean;
  /** It holds for as long as `sources`, SHA-256 by path, are unchanged. */
  lasting?: boolean;
  sources?: Record<string, string>;
}

const UNWATCHED_MODULES = /^(bun|bun:sqlite|fs|fs\/promises|process|child_process|os)$/;

/** Ways to look outside that cannot be watched. */
function mayLookOutside({ tokens, imports }: Bundle): boolean {
  const reads = (at: number) =>
    /^(env|mode|dir|path|url)$/.test(tokens[at].text) && /^(Bun|meta)$/.test(tokens[at - 2]?.text);
  return tokens.some((_, at) => reads(at)) || imports.some((name) => UNWATCHED_MODULES.test(name));
}

function isLasting(code: Bundle): boolean {
  // A file saved since the worker started may have been loaded as it was before.
  const settled = (path: string) => statSync(path).ctimeMs < performance.timeOrigin;
  return !mayLookOutside(code) && code.sources.every((path) => settled(path) && !hasLookedOutside(path));
}

/** A URL is stored with the table, and may hold a secret. The step takes the real one from the file itself. */
function hideToken(file: unknown): unknown {
  const scheme = typeof file === "string" && /^https?:\/\//i.exec(file)?.[0];
  if (!scheme) return file;
  const hidden = redact(file as string);
  return hidden.startsWith(scheme) ? hidden : scheme + hidden;
}

async function examine(file: string, code: Bundle): Promise<Description> {
  const database = findDatabase(code);
  if (database) {
    const { name, ...place } = database;
    throw new Problem("ASSET_OPENS_DATABASE", `the code imports ${name} to open the database itself`, place);
  }
  const definition = await loadDefinition(file);
  const options = optionsToJson(definition.options) as Record<string, unknown>;
  const holdsSecret = redact(JSON.stringify(options)) !== JSON.stringify(options);
  if (options.file) options.file = Array.isArray(options.file) ? options.file.map(hideToken) : hideToken(options.file);
  const hashOf = (path: string) => Bun.SHA256.hash(readFileSync(path), "hex");
  return {
    kind: definition.kind,
    options,
    code: fingerprint(code.tokens, options),
    unpruned: options.prune ? fingerprint(code.tokens, options, "prune") : undefined,
    ...(await findRequests(code)),
    uses: findUses(code),
    checkpoints: usesCheckpoint(code),
    sources: Object.fromEntries(code.sources.map((path) => [projectPath(path), hashOf(path)])),
    lasting: !holdsSecret && isLasting(code),
  };
}

/** Words an error of top-level code. Bun gives no place for a missing package, or for a name that it lacks. */
function explain(thrown: unknown, code: Bundle | undefined): ProblemJson {
  const problem = toProblem(thrown);
  const message = redact(problem.message);
  const [, lacking, module] = /^SyntaxError: Export named '(.*?)' not found in module '(.*?)'/.exec(message) ?? [];
  const missing = lacking ?? problem.details?.specifier;
  const { file, line } = code && !problem.line && missing ? occurrenceOf(code.sources, String(missing)) : problem;
  const placed = { ...problem, message, file, line };

  const hint = `Import what it needs: \`import { ${EXPORTS.join(", ")} } from "@zabaca/croft"\`.`;
  if (module === "@zabaca/croft") return { ...placed, hint, suggest: { word: lacking, candidates: EXPORTS } };
  if (EXPORTS.some((name) => message === `ReferenceError: ${name} is not defined`)) return { ...placed, hint };
  if (problem.code !== "ASSET_CODE_ERROR" || lacking || problem.hint) return placed;
  return {
    ...placed,
    hint: "This is top-level code, which runs whenever croft reads the file. Correct it, or move it into rows().",
  };
}

async function describe(file: string, loadable: DescribeJob["loadable"]): Promise<Description> {
  let known: Description = {};
  let code: Bundle | undefined;
  try {
    const shape = outline(readFileSync(file, "utf8"));
    const { secrets } = shape.stated;
    known = shape;
    // Top-level code may make an SDK's client, or put a token in a URL.
    setSecrets(secrets.length ? await ask<SecretForms>({ type: "secrets", secrets }) : {});
    code = await bundle(resolve(file), false);
    known.definition = definitionOf(code.tokens);
    known.library = findLibraryUse(code);
    // What follows a space stands for the macros and variables that it uses, which are no code to load.
    const allowed = loadable?.[basename(file, ".ts")];
    if (loadable && allowed !== true && allowed?.split(" ")[0] !== known.definition)
      return { ...known, unloaded: true };
    return { ...known, stated: undefined, ...(await examine(file, code)) };
  } catch (thrown) {
    return { ...known, problem: explain(thrown, code) };
  }
}

export async function describeAll({ files, loadable }: DescribeJob): Promise<void> {
  // What one file leaves running must not spoil the next.
  process.on("uncaughtException", () => {});
  process.on("unhandledRejection", () => {});
  watchTopLevel();
  for (const file of files) send({ type: "description", description: await describe(file, loadable) });
}
