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

/** Marks the options that are set aside, and then the declarations that only those needed. */
function asideTokens(tokens: Token[], declared: Declaration[], names: string[]): boolean[] {
  const aside = tokens.map(() => false);
  const references = new Map<string, number>();
  for (const [at, { text }] of tokens.entries())
    if (isReference(tokens, at)) references.set(text, (references.get(text) ?? 0) + 1);

  const byName = new Map(declared.map((declaration) => [declaration.name, declaration]));
  const spans = optionObjects(tokens)
    .flatMap((at) => itemsOf(tokens, at))
    .filter((item) => names.includes(propertyOf(tokens, item).name));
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
  const decisive = Object.entries(options).filter(([name]) => !aside.includes(name));
  return Bun.SHA256.hash(JSON.stringify([essentialTokens(tokens, aside), decisive]), "hex").slice(0, 32);
}

/** The identity of all that the code says, options included. It is known without running any of it. */
export const definitionOf = (tokens: Token[]): string =>
  Bun.SHA256.hash(JSON.stringify(essentialTokens(tokens, ["description"])), "hex").slice(0, 32);
