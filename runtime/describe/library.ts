// What an asset's code shows that it uses of the project's variables and macros. It may err towards "it does".
import type { Bundle } from "./bundle.ts";
import { indexesOf, isShorthand, mentionsOf, type Occurrence, occurrenceOf } from "./inspect.ts";
import { isWord, itemsOf, propertyOf, type Token } from "./syntax.ts";

export interface LibraryUse {
  /** The words before a `(` in its texts, if it has a query. */
  calls: string[];
  variables: string[];
  /** It computes a variable's name, or hands them all on. */
  anyVariable: boolean;
  /** Those that it surely takes from its context. */
  required: Occurrence[];
}

/** The keys of a pattern such as `{a, b: c}` that opens at `at`; undefined if it has a rest or a computed key. */
function patternKeys(tokens: Token[], at: number): string[] | undefined {
  const names = itemsOf(tokens, at).map((item) => propertyOf(tokens, item).name);
  return names.some((name) => name === "..." || name === "[") ? undefined : names;
}

/** What is read from the `vars` at this index; undefined if that may be anything. */
function namesRead(tokens: Token[], at: number): string[] | undefined {
  const next = tokens[at + 1]?.text === "?" ? at + 2 : at + 1;
  const [sign, operand, after] = [next, next + 1, next + 2].map((i) => tokens[i]?.text ?? "");
  if (sign === "." && isWord(operand)) return [operand];
  if (sign === "[" && after === "]" && /^["'][^\\]*$/.test(operand)) return [operand.slice(1, -1)];
  if (sign === ":" && operand === "{") return patternKeys(tokens, next + 1);
  const start = tokens[at - 1]?.text === "." ? at - 2 : at;
  const pattern = tokens.findIndex(({ text, end }) => text === "{" && end === start - 2);
  return tokens[start - 1]?.text === "=" && pattern >= 0 ? patternKeys(tokens, pattern) : undefined;
}

/** Whether the bracket around this index lists the parameters of rows() or each(), or a pattern among them. */
function isContextParameter(tokens: Token[], at: number): boolean {
  const open = tokens.findLastIndex(({ text, end }, i) => i < at && text === "(" && (end ?? 0) > at);
  const before = tokens.slice(Math.max(open - 5, 0), open).map(({ text }) => text);
  return /(^| )(rows|each)( :( async)?( function( \*)?)?)?$/.test(before.join(" "));
}

function isOfContext(tokens: Token[], at: number): boolean {
  const dotted = tokens[at - 1]?.text === ".";
  const holder = tokens[dotted ? at - 2 : at].text;
  return indexesOf(tokens, holder).some((i) => isContextParameter(tokens, i) && (dotted || isShorthand(tokens, i)));
}

export function findLibraryUse({ tokens, sources }: Bundle): LibraryUse | undefined {
  const variables = new Set<string>();
  const required = new Set<string>();
  let anyVariable = false;
  const mentions = mentionsOf(tokens, "vars");
  // Only the first shorthand takes it out of the context; another hands it on.
  const taken = mentions.find((at) => isShorthand(tokens, at));
  for (const at of mentions.filter((mention) => mention !== taken)) {
    const names = namesRead(tokens, at);
    anyVariable ||= !names;
    for (const name of names ?? []) {
      variables.add(name);
      if (isOfContext(tokens, at) && !(name in Object.prototype)) required.add(name);
    }
  }

  const queries = indexesOf(tokens, "query").length > 0;
  const texts = queries ? tokens.map(({ text }) => text).filter((text) => /^["'`}]./.test(text)) : [];
  const sql = texts
    .join(" ")
    .replace(/\\[nrt]/g, " ")
    .replaceAll("\\", "");
  for (const [, name] of sql.matchAll(/\bgetvariable\s*\(\s*(?:'([^']*)'\s*\))?/gi)) {
    anyVariable ||= name === undefined;
    if (name) variables.add(name);
  }
  const calls = new Set(
    Array.from(sql.matchAll(/(?<![\p{L}\d_])([\p{L}\d_]+)"?\s*\(/gu), ([, name]) => name.toLowerCase()),
  );
  if (!calls.size && !variables.size && !anyVariable) return undefined;
  const occurrences = [...required].map((name) => occurrenceOf(sources, name));
  return { calls: [...calls], variables: [...variables], anyVariable, required: occurrences };
}
