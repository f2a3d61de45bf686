// An asset's options: where they stand in its code, and what they are as JSON.
import type { Kind } from "../definition.ts";
import { kindOf } from "../rows.ts";

import { isWord, itemsOf, lineFinder, literal, propertyOf, type Token, tokenize } from "./syntax.ts";

const DEEPEST_OPTION = 4;
const KINDS: Kind[] = ["ingest", "transform", "publish"];

/** The names under which the code imports ingest(), transform() and publish(). */
function definers(tokens: Token[]): Set<string> {
  const names = new Set<string>(["ingest", "transform"]);
  // A function of the user's own may well be called publish.
  const from = tokens.findIndex((token) => literal(token) === "@zabaca/croft");
  if (!tokens.some(({ text }, i) => i > from && names.has(text) && tokens[i + 1]?.text === "(")) names.add("publish");
  for (const [i, { text }] of tokens.entries())
    if (KINDS.includes(text as Kind) && tokens[i + 1]?.text === "as") names.add(tokens[i + 2]?.text);
  return names;
}

/** The index of the `{` of a constant's object, if the code uses that constant in one place alone. */
function soleUseOf(tokens: Token[], name: string): number | undefined {
  const mentions = [...tokens.keys()].filter((i) => tokens[i].text === name && tokens[i - 1]?.text !== ".");
  const [declared] = mentions;
  const literalFollows = tokens[declared + 1]?.text === "=" && tokens[declared + 2]?.text === "{";
  return mentions.length === 2 && literalFollows ? declared + 2 : undefined;
}

/** The index of the `{` that opens the options of each call of ingest(), transform() or publish(). */
export function optionObjects(tokens: Token[]): number[] {
  const names = definers(tokens);
  const imported = (i: number) => tokens[i - 1]?.text !== "." || tokens[i - 2]?.text === namespace;
  const from = tokens.findIndex((token, i) => literal(token) === "@zabaca/croft" && tokens[i - 3]?.text === "as");
  const namespace = tokens[from - 2]?.text ?? "";
  return tokens.flatMap(({ text }, i) => {
    if (!names.has(text) || tokens[i + 1]?.text !== "(" || !imported(i)) return [];
    const argument = tokens[i + 2]?.text ?? "";
    if (argument === "{") return i + 2;
    return (isWord(argument) && tokens[i + 3]?.text === ")" ? soleUseOf(tokens, argument) : undefined) ?? [];
  });
}

/** What can be told of an asset from its own text, before it is loaded. */
export interface Outline {
  kind: Kind;
  /** By the option's path, such as "csv.skip" or "checks.0"; "" is the definition itself. */
  lines: Record<string, number>;
  /** These options, as far as they are literals. */
  stated: { schedule?: string; inputs: string[]; secrets: string[] };
}

export function outline(source: string): Outline {
  const tokens = tokenize(source);
  const lineOf = lineFinder(source);
  const lines: Record<string, number> = Object.create(null);
  const stated: Outline["stated"] = { inputs: [], secrets: [] };

  function note(path: string[], keyAt: number, valueAt: number): void {
    lines[path.join(".")] = lineOf(tokens[keyAt].offset);
    if (path.join() === "schedule" && tokens[valueAt]) stated.schedule = literal(tokens[valueAt]);
    if (path.join() === "input" && tokens[valueAt] && literal(tokens[valueAt]))
      stated.inputs.push(literal(tokens[valueAt]) as string);
    const opener = path.length < DEEPEST_OPTION ? tokens[valueAt]?.text : "";
    if (opener !== "{" && opener !== "[") return;
    for (const [index, item] of itemsOf(tokens, valueAt).entries()) {
      const { name, at } = propertyOf(tokens, item);
      if (opener === "{") note([...path, name], at, tokens[at + 1]?.text === ":" ? at + 2 : -1);
      else if (name === "...") return;
      else note([...path, String(index)], at, at);
      if (path.join() === "secrets" && literal(tokens[at])) stated.secrets.push(name);
      if (path.join() === "inputs" && literal(tokens[at])) stated.inputs.push(name);
    }
  }

  const exported = tokens.findIndex(({ text }, i) => text === "default" && tokens[i - 1]?.text === "export");
  const objects = optionObjects(tokens);
  const start = objects.find((at) => at > exported) ?? objects[0];
  if (start !== undefined) note([], start, start);
  else if (exported >= 0) note([], exported, -1);
  const called = (kind: Kind) => tokens.some(({ text }, i) => text === kind && tokens[i + 1]?.text === "(");
  return { kind: KINDS.find(called) ?? "transform", lines, stated };
}

/** Options as JSON. What JSON cannot say is {$other: "a function"}, for croft to judge. */
export function optionsToJson(value: unknown, depth = 0): unknown {
  if (typeof value === "string" || value instanceof URL) return String(value).toWellFormed();
  if (typeof value === "number") return Number.isFinite(value) ? value : { $other: String(value) };
  if (typeof value === "boolean" || value === null) return value;
  if (depth > DEEPEST_OPTION) return { $other: kindOf(value) };
  if (Array.isArray(value)) return Array.from(value, (item) => optionsToJson(item, depth + 1));
  if (typeof value !== "object" || (depth > 0 && value.constructor && value.constructor !== Object))
    return { $other: kindOf(value) };
  const given = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(given.map(([name, item]) => [name.toWellFormed(), optionsToJson(item, depth + 1)]));
}
