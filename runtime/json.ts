// JSON that keeps long numbers exact.
import { Problem } from "./problem.ts";

// A reviver parses many times slower, so it is used only where an integer may need it.
const LONG_INTEGER = /(?:^|[:[,\s])-?\d{16,}(?![.\deE])/;
const INTEGER = /^-?\d+$/;

function revive(_: string, value: unknown, context?: { source?: string }): unknown {
  const rounded = typeof value === "number" && !Number.isSafeInteger(value);
  return rounded && context?.source && INTEGER.test(context.source) ? BigInt(context.source) : value;
}

/** As JSON.parse, but an integer beyond ±2^53 is a bigint. */
export function parseJson<T = unknown>(text: string): T {
  return LONG_INTEGER.test(text) ? JSON.parse(text, revive) : JSON.parse(text);
}

/** Gives what is to stand for a number that no double spells. `field` is its name, or its index in an array. */
export type OnRounded = (source: string, value: number, field: string) => unknown;

/** A number with fewer digits, and a short exponent, always comes back from its double. */
const MAY_ROUND = /(?<![\w."-])-?(?:\d[\d.]{15,}(?:[eE][+-]?\d+)?|\d[\d.]*[eE][+-]?\d{3,})/g;

const digitsOf = (number: string) => number.replace(/[eE].*|\D/g, "").replace(/^0+|(?<=[1-9])0+$/g, "");

function losesDigits(source: string): boolean {
  const shortest = String(Number(source));
  return shortest !== source && !INTEGER.test(source) && digitsOf(shortest) !== digitsOf(source);
}

/** As parseJson, but any other number that would be rounded goes through `onRounded`. */
export function parseJsonWatching<T = unknown>(text: string, onRounded: OnRounded): T {
  if (!text.match(MAY_ROUND)?.some(losesDigits)) return parseJson(text);
  return JSON.parse(text, (field: string, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && context?.source && losesDigits(context.source)
      ? onRounded(context.source, value, field)
      : revive(field, value, context),
  );
}

/** As JSON.stringify, but a bigint is written as a number with all of its digits. */
export function printJson(value: unknown): string {
  return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? JSON.rawJSON(String(item)) : item));
}

const LONG_FRACTION = /[:[,]-?(?=[\d.]{17})\d+\.\d/;
const STRING_OR_NUMBER = /("[^"\\]*(?:\\.[^"\\]*)*")(:?)|-?\d[\d.eE+-]*n?/g;
const SAFE_DIGITS = 15;

const isLong = (number: string) => digitsOf(number).length > SAFE_DIGITS;

/** Replaces the numbers in compact JSON. `field` is the last name before each. */
function replaceNumbers(json: string, replace: (number: string, field: string) => string): string {
  let field = "";
  return json.replace(STRING_OR_NUMBER, (token, string, colon) => {
    if (colon) field = string;
    return string ? token : replace(token, field);
  });
}

/**
 * Where parsing `json` rounds a fraction, returns what gives a line of a spool those digits back. It knows a number by
 * its double and its field; or by the double alone, if that is too long to come about by chance.
 */
export function digitRestorer(json: string): ((line: string) => string) | undefined {
  if (!LONG_FRACTION.test(json)) return;
  const isRounded = (number: string) => number.includes(".") && String(Number(number)) !== number && isLong(number);
  if (!json.match(/-?\d[\d.eE+-]{16,}/g)?.some(isRounded)) return;

  const sources = new Map<string, Set<string>>();
  replaceNumbers(json, (number, field) => {
    const double = String(Number(number));
    for (const key of isLong(double) ? [field + double, double] : [field + double])
      sources.set(key, (sources.get(key) ?? new Set<string>()).add(isRounded(number) ? number : double));
    return number;
  });
  return (line) =>
    replaceNumbers(line, (double, field) => {
      const [source = double, rival] = sources.get(field + double) ?? sources.get(double) ?? [];
      if (rival === undefined) return source === double ? double : `${source}n`;
      const message = `${source} and ${rival} are one number in JavaScript, so ${field} cannot be stored exactly`;
      throw new Problem("UNSERIALIZABLE_VALUE", message, { hint: "Load the file without `map`, and clean it in SQL." });
    });
}
