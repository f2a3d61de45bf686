// Just enough of JavaScript's syntax to find things in it: tokens, matching brackets, and the items between.
// It is given source that Bun has already parsed, so it reports no errors.

export interface Token {
  /** A template comes in pieces: "`a${", "}b${", "}c`". */
  text: string;
  offset: number;
  /** Of a token that opens a bracket or a template: the index of the one that closes it. */
  end?: number;
}

/** The tokens from `from` up to, and not including, `to`. */
export interface Span {
  from: number;
  to: number;
}

const SPACE = /\s+|\/\/.*|\/\*[\s\S]*?\*\//y;
const PLAIN = /[\p{ID_Continue}$#\\]+|\.\.\.|=>|\+\+|--|./suy;
const REGEX = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\/[a-z]*/y;
const WORD = /^[\p{ID_Continue}$#\\]/u;
const BEFORE_OPERAND = /^(?:return|typeof|instanceof|in|of|new|delete|void|throw|case|do|else|yield|await)$/;
const BEFORE_CONDITION = /^(?:if|while|for|await)$/;

export const isWord = (text: string): boolean => WORD.test(text);
const opens = (text: string) => /^[([{]$/.test(text) || (/^[`}]/.test(text) && text.endsWith("${"));
const closes = (text: string) => /^[)\]}]/.test(text);

function match(pattern: RegExp, source: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(source)?.[0];
}

/** A string, or a piece of a template. A loop, since a regular expression gives up on megabytes of text. */
function quoted(source: string, start: number, quote: string): string {
  for (let at = start + 1; at < source.length; at++) {
    if (source[at] === "\\") at++;
    else if (source[at] === quote) return source.slice(start, at + 1);
    else if (quote === "`" && source.startsWith("${", at)) return source.slice(start, at + 2);
  }
  return quote;
}

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  const open: { token: Token; before: string }[] = [];
  let regexMayFollow = true;
  for (let at = 0; at < source.length; ) {
    const space = match(SPACE, source, at);
    at += space?.length ?? 0;
    if (space) continue;

    const first = source[at];
    const resumes = first === "}" && open.at(-1)?.token.text.endsWith("${");
    const text: string =
      resumes || "\"'`".includes(first)
        ? quoted(source, at, resumes ? "`" : first)
        : (first === "/" && regexMayFollow && match(REGEX, source, at)) || match(PLAIN, source, at) || first;
    const token = { text, offset: at };
    const before = tokens.at(-1)?.text ?? "";
    const closed = closes(text) ? open.pop() : undefined;
    if (closed) closed.token.end = tokens.length;
    if (opens(text)) open.push({ token, before });
    tokens.push(token);
    at += text.length;

    if (text === ")") regexMayFollow = BEFORE_CONDITION.test(closed?.before ?? "");
    else if (isWord(text)) regexMayFollow = before !== "." && BEFORE_OPERAND.test(text);
    else regexMayFollow = opens(text) || text === "=>" || text === "..." || (text.length === 1 && text !== "]");
  }
  return tokens;
}

/** The index after a token and all that it encloses. */
export function skip(tokens: Token[], index: number): number {
  let last = index;
  for (let end = tokens[last].end; end !== undefined; end = tokens[last].end) last = end;
  return last + 1;
}

/** What stands between the commas of a span. */
export function split(tokens: Token[], { from, to }: Span): Span[] {
  const spans: Span[] = [];
  for (let start = from, at = from; start < to; at = skip(tokens, at)) {
    if (at < to && tokens[at].text !== ",") continue;
    spans.push({ from: start, to: Math.min(at, to) });
    start = at + 1;
    if (at >= to) break;
  }
  return spans;
}

/** The items of the bracket that opens at `index`. */
export const itemsOf = (tokens: Token[], index: number): Span[] =>
  split(tokens, { from: index + 1, to: tokens[index]?.end ?? index });

/** What a string, or a template with no ${}, says, as far as names go: escapes become spaces. */
export function literal(token: Token | undefined): string | undefined {
  const text = token?.text ?? "";
  return /^["'`]/.test(text) && text.length > 1 && token?.end === undefined
    ? text.slice(1, -1).replace(/\\./gs, " ")
    : undefined;
}

/** The name of an object literal's property, and the index of its key. */
export function propertyOf(tokens: Token[], { from, to }: Span): { name: string; at: number } {
  let at = from;
  if (tokens[at].text === "async" && at + 1 < to && !"(:".includes(tokens[at + 1].text)) at++;
  if (tokens[at].text === "*") at++;
  return { name: literal(tokens[at]) ?? tokens[at].text, at };
}

/** Gives the line, from 1, of an offset in the source. Offsets that ascend cost one pass in all. */
export function lineFinder(source: string): (offset: number) => number {
  let [counted, line] = [0, 1];
  return (offset) => {
    if (offset < counted) [counted, line] = [0, 1];
    for (; counted < offset; counted++) if (source[counted] === "\n") line++;
    return line;
  };
}
