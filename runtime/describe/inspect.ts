// What an asset's code shows that it will do: make requests, open the database, and read which inputs.
// The answers may err, but only towards "it does".
import { readFileSync } from "node:fs";
import { builtinModules } from "node:module";
import { dirname } from "node:path";
import { type Place, projectPath } from "../problem.ts";
import { type Bundle, bundle } from "./bundle.ts";
import { optionObjects } from "./options.ts";
import { isWord, itemsOf, lineFinder, literal, propertyOf, type Token, tokenize } from "./syntax.ts";

/** Something that the code uses, and where. */
export interface Occurrence extends Place {
  name: string;
}

/** The texts that the code passes to one function of its context; `unsure` if it may pass others. */
export interface Use {
  texts: string[];
  unsure: boolean;
}

/** How a module reaches the network: through the global fetch, around it, or not at all. */
type NetworkUse = "fetch" | "around" | "none";

const DATABASE = /^(@duckdb\/|duckdb(-async)?($|\/)|@zabaca\/croft\/read$)/;
const SOCKETS = /^(https?|http2|net|tls|undici|node-fetch|cross-fetch|isomorphic-fetch|ws)($|\/)/;
const CLIENTS = /^(axios|got|superagent|needle|request|aws-sdk|@aws-sdk|googleapis|gaxios|stripe|twilio)($|\/)/;
const SDKS = /^(openai|@anthropic-ai\/sdk|ai|@ai-sdk|groq-sdk|@mistralai|ollama|@langchain|langchain|ky|ofetch)($|\/)/;
const SOCKET_CLASSES = ["WebSocket", "XMLHttpRequest", "EventSource"];
const BUN_SOCKETS = ["fetch", "connect"];

/** Ways to load a module that the bundler does not follow. */
const LOADERS = ["createRequire", "getBuiltinModule"];

/** The first place in the sources where the name stands as code, or as a module that is imported. */
export function occurrenceOf(sources: string[], name: string, shown = name): Occurrence {
  for (const path of sources) {
    const source = readFileSync(path, "utf8");
    const tokens = source.includes(name) ? tokenize(source) : [];
    const imported = (at: number) => /^(from|import|\()$/.test(tokens[at - 1]?.text ?? "");
    const found =
      tokens.find(
        (token, at) => imported(at) && literal(token)?.replace(/^node:/, "") === name.replace(/^node:/, ""),
      ) ?? tokens.find(({ text }) => text === name);
    if (found) return { name: shown, file: projectPath(path), line: lineFinder(source)(found.offset) };
  }
  return { name: shown };
}

export const indexesOf = (tokens: Token[], word: string): number[] =>
  tokens.flatMap(({ text }, at) => (text === word ? at : []));

export const isShorthand = (tokens: Token[], at: number): boolean =>
  "{,".includes(tokens[at - 1]?.text) && ",}".includes(tokens[at + 1]?.text);

/** Whether the token is a key of an object that is being made, rather than of one that is taken apart. */
function isKeyOfLiteral(tokens: Token[], at: number): boolean {
  if (!"{,".includes(tokens[at - 1]?.text) || tokens[at + 1]?.text !== ":") return false;
  const [value, after] = [tokens[at + 2]?.text, tokens[at + 3]?.text];
  return /^["'`\d!]/.test(value) || (isWord(value) && !",}=".includes(after));
}

export const mentionsOf = (tokens: Token[], word: string): number[] =>
  indexesOf(tokens, word).filter((at) => !isKeyOfLiteral(tokens, at));

const usesGlobal = (tokens: Token[], word: string): boolean => mentionsOf(tokens, word).length > 0;

/** Whether a member of the context is more than taken out of it and left alone. */
function usesMember(tokens: Token[], word: string): boolean {
  const mentions = mentionsOf(tokens, word);
  return mentions.length > 1 || mentions.some((at) => !isShorthand(tokens, at));
}

/** Whether the code names this member of Bun. The bundler turns an import from "bun" into `{…}=globalThis.Bun`. */
function usesBuns(tokens: Token[], name: string): boolean {
  const isImport = ({ text, end }: Token) =>
    text === "{" && tokens[(end ?? 0) + 4]?.text === "Bun" && tokens[(end ?? 0) + 1].text === "=";
  const imported = tokens.flatMap((token, at) => (isImport(token) ? tokens.slice(at, token.end) : []));
  return (
    imported.some(({ text }) => text === name) || indexesOf(tokens, name).some((at) => tokens[at - 2]?.text === "Bun")
  );
}

/** A package that cannot be read is taken to make requests. */
async function readNetworkUse(specifier: string, folder: string): Promise<NetworkUse> {
  try {
    const { tokens, imports } = await bundle(Bun.resolveSync(specifier, folder), true);
    if (usesGlobal(tokens, "fetch")) return "fetch";
    return imports.some((name) => SOCKETS.test(name)) ? "around" : "none";
  } catch {
    return "fetch";
  }
}

const networkUses = new Map<string, NetworkUse>();

async function networkUseOf(specifier: string, folder: string): Promise<NetworkUse> {
  if (SOCKETS.test(specifier) || CLIENTS.test(specifier)) return "around";
  if (SDKS.test(specifier)) return "fetch";
  if (specifier === "@zabaca/croft" || /^bun(:|$)/.test(specifier) || builtinModules.includes(specifier)) return "none";
  const use = networkUses.get(specifier) ?? (await readNetworkUse(specifier, folder));
  networkUses.set(specifier, use);
  return use;
}

export function findDatabase({ imports, sources }: Bundle): Occurrence | undefined {
  const client = imports.find((name) => DATABASE.test(name));
  return client === undefined ? undefined : occurrenceOf(sources, client);
}

export async function findRequests({
  tokens,
  imports,
  sources,
}: Bundle): Promise<{ requests?: Occurrence; unmetered: Occurrence[] }> {
  const metered: Occurrence[] = [];
  const unmetered = SOCKET_CLASSES.filter((name) => usesGlobal(tokens, name)).map((name) =>
    occurrenceOf(sources, name),
  );
  for (const name of imports) {
    const use = await networkUseOf(name, dirname(sources[0]));
    const shown = /^(https?|http2|net|tls)$/.test(name) ? `node:${name}` : name;
    if (use !== "none") (use === "fetch" ? metered : unmetered).push(occurrenceOf(sources, name, shown));
  }
  for (const name of BUN_SOCKETS)
    if (usesBuns(tokens, name)) unmetered.push(occurrenceOf(sources, name, `Bun.${name}`));
  if (usesGlobal(tokens, "fetch")) metered.push(occurrenceOf(sources, "fetch", "fetch()"));
  if (usesMember(tokens, "http") && !imports.includes("http")) metered.push(occurrenceOf(sources, "http", "ctx.http"));
  const loadsAnything = (at: number) => tokens[at + 1]?.text === "(" && literal(tokens[at + 2]) === undefined;
  if ([...indexesOf(tokens, "import"), ...indexesOf(tokens, "__require")].some(loadsAnything))
    metered.push(occurrenceOf(sources, "import", "a module whose name is computed"));
  for (const name of LOADERS)
    if (usesGlobal(tokens, name)) metered.push(occurrenceOf(sources, name, `what ${name}() loads`));
  return { requests: metered[0] ?? unmetered[0], unmetered };
}

/** The text of a call's first argument, if it is a literal and nothing more. */
const firstArgument = (tokens: Token[], open: number): string | undefined =>
  ",)".includes(tokens[open + 2]?.text) ? literal(tokens[open + 1]) : undefined;

function findUse(tokens: Token[], name: string, optionKeys: Set<number>): Use {
  const mentions = indexesOf(tokens, name).filter((at) => !optionKeys.has(at));
  const bound = mentions.some((at) => isShorthand(tokens, at));
  const use: Use = { texts: [], unsure: false };
  for (const at of mentions.filter((mention) => !isShorthand(tokens, mention))) {
    const [before, after] = [tokens[at - 1].text, tokens[at + 1]?.text];
    if (after === "(") {
      const text = firstArgument(tokens, at + 1);
      if (text === undefined) use.unsure = true;
      else use.texts.push(text);
    } else if (after === ":" && "{,".includes(before)) {
      use.unsure ||= isWord(tokens[at + 2].text) && ",}".includes(tokens[at + 3].text);
    } else {
      use.unsure ||= bound || before === ".";
    }
  }
  return use;
}

/** What the code passes to newRows(), rows() and query(). */
export function findUses({ tokens }: Bundle): Record<string, Use> {
  const options = optionObjects(tokens).flatMap((at) => itemsOf(tokens, at));
  const keys = new Set(options.map((item) => propertyOf(tokens, item).at));
  return Object.fromEntries(["newRows", "rows", "query"].map((name) => [name, findUse(tokens, name, keys)]));
}

/** Whether the code takes `checkpoint` from its context, or calls something of that name. */
export const usesCheckpoint = ({ tokens }: Bundle): boolean =>
  mentionsOf(tokens, "checkpoint").some((at) => tokens[at + 1]?.text === "(" || tokens[at - 1]?.text !== ".");
