// The identity of the code that makes an asset's rows. It is stored with the table, so a change to how it is
// computed makes every TypeScript asset look edited.
import { optionObjects } from "./options.ts";
import { isWord, itemsOf, propertyOf, type Span, skip, split, type Token } from "./syntax.ts";

/** Options that decide nothing about what a row holds. */
const ASIDE = [
  "description",
  "history",
  "checks",
  "warnings",
  "secrets",
  "timeout",
  "confirmAbove",
  "concurrency",
  "rateLimit",
  "maxFailures",
  "reuse",
  "watch",
  "price",
  "budget",
  "refresh",
  "skipInvalid",
  "schedule",
  "retries",
  "maxAge",
  "allowShrink",
];

interface Declaration extends Span {
  name: string;
}

/** The variables and functions at the top level of a bundle. */
function declarations(tokens: Token[]): Declaration[] {
  const found: Declaration[] = [];
  for (let at = 0; at < tokens.length; at = skip(tokens, at)) {
    const starts = at === 0 || ";}".includes(tokens[at - 1].text);
    if (starts && tokens[at].text === "var") {
      let to = at;
      while (to < tokens.length && tokens[to].text !== ";") to = skip(tokens, to);
      found.push(...split(tokens, { from: at + 1, to }).map((span) => ({ ...span, name: tokens[span.from].text })));
    } else if (starts && tokens[at].text === "function" && tokens[at + 2]?.text === "(") {
      found.push({ from: at, to: skip(tokens, skip(tokens, at + 2)), name: tokens[at + 1].text });
    }
  }
  return found;
}

/** Whether the token may refer to a variable: it is no property's name. */
function isReference(tokens: Token[], at: number): boolean {
  const [before, after] = [tokens[at - 1]?.text ?? ";", tokens[at + 1]?.text];
  return isWord(tokens[at].text) && before !== "." && !("{,".includes(before) && after === ":");
}

/** The items of the object that is a property's value; none if that is no literal. */
function membersOf(tokens: Token[], property: Span): Span[] {
  const value = propertyOf(tokens, property).at + 2;
  return tokens[value]?.text === "{" && skip(tokens, value) === property.to ? itemsOf(tokens, value) : [];
}

/**
 * What to leave out of `property` so that it reads as it would without the descriptions `depth` levels inside it: the
 * property itself, if there is nothing else in it.
 */
function descriptionSpans(tokens: Token[], property: Span, depth: number): Span[] {
  if (depth === 0) return propertyOf(tokens, property).name === "description" ? [property] : [];
  const members = membersOf(tokens, property);
  const inner = members.map((member) => descriptionSpans(tokens, member, depth - 1));
  const firstKept = members.findIndex((member, i) => inner[i][0] !== member);
  if (members.length > 0 && firstKept < 0) return [property];
  return members.flatMap(({ from, to }, i) => {
    if (inner[i][0] !== members[i]) return inner[i];
    return i < firstKept ? { from, to: to + 1 } : { from: from - 1, to };
  });
}

/** The same for the value of `columns`. */
function withoutDescriptions(columns: unknown): unknown {
  const entries = Object.entries(columns ?? {});
  if (!entries.some(([, pin]) => pin?.description !== undefined)) return columns;
  const pins = entries.flatMap(([name, pin]) => {
    if (pin?.description === undefined) return [[name, pin]];
    return Object.keys(pin).length > 1 ? [[name, { ...pin, description: undefined }]] : [];
  });
  return pins.length > 0 ? Object.fromEntries(pins) : undefined;
}

/** Marks the options that are set aside, and then the declarations that only those needed. */
function asideTokens(tokens: Token[], declared: Declaration[], names: string[]): boolean[] {
  const aside = tokens.map(() => false);
  const references = new Map<string, number>();
  for (const [at, { text }] of tokens.entries())
    if (isReference(tokens, at)) references.set(text, (references.get(text) ?? 0) + 1);

  const byName = new Map(declared.map((declaration) => [declaration.name, declaration]));
  const spans = optionObjects(tokens)
    .flatMap((at) => itemsOf(tokens, at))
    .flatMap((item) => {
      const { name } = propertyOf(tokens, item);
      return names.includes(name) ? item : name === "columns" ? descriptionSpans(tokens, item, 2) : [];
    });
  for (const { from, to } of spans) {
    for (let at = from; at < to; at++) {
      const { text } = tokens[at];
      const counted = !aside[at] && isReference(tokens, at);
      aside[at] = true;
      if (!counted) continue;
      references.set(text, (references.get(text) ?? 0) - 1);
      const unneeded = references.get(text) === 1 && byName.get(text);
      if (unneeded) spans.push(unneeded);
    }
  }
  return aside;
}

/** The bundle without the options that are set aside. The punctuation that they would leave behind is gone too. */
function essentialTokens(tokens: Token[], names: string[]): string[] {
  const declared = declarations(tokens);
  const aside = asideTokens(tokens, declared, names);
  const items = [...optionObjects(tokens).flatMap((at) => itemsOf(tokens, at)), ...declared];
  const ends = new Set<number>();
  for (const { from, to } of items) {
    if (tokens[from - 1]?.text === "var") aside[from - 1] = true;
    if (",;".includes(tokens[to]?.text ?? " ")) aside[to] = true;
    ends.add(to - 1);
  }
  // Bun names the default export after its file.
  const exported = tokens.findLastIndex(({ text }, at) => text === "default" && tokens[at - 1]?.text === "as");
  const own = tokens[exported - 2]?.text;
  return tokens.flatMap(({ text }, at) =>
    aside[at] ? [] : [text === own ? "default" : text, ...(ends.has(at) ? [";"] : [])],
  );
}

/** `options` are the values that the code came to, which the environment may have had a part in. */
export function fingerprint(tokens: Token[], options: Record<string, unknown>, ...without: string[]): string {
  const aside = [...ASIDE, ...without];
  const decisive = Object.entries({ ...options, columns: withoutDescriptions(options.columns) }).filter(
    ([name, value]) => !aside.includes(name) && value !== undefined,
  );
  return Bun.SHA256.hash(JSON.stringify([essentialTokens(tokens, aside), decisive]), "hex").slice(0, 32);
}

/** The identity of all that the code says, options included. It is known without running any of it. */
export const definitionOf = (tokens: Token[]): string =>
  Bun.SHA256.hash(JSON.stringify(essentialTokens(tokens, ["description"])), "hex").slice(0, 32);
