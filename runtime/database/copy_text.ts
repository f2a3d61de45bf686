// The lines in which rows cross between a database and croft: see src/load/read/copy_reader.c.

const LETTERS: Record<string, string> = { "\n": "n", "\r": "r", "\t": "t", "\0": "000", "\\": "\\" };
const CHARACTERS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "000": "\0" };
const SPECIAL = /[\n\r\t\0\\]/g;

/** One value of a line, with the tab before it. */
export const encodeValue = (text: string | null): string =>
  text === null ? "\t\\N" : `\t${text.replace(SPECIAL, (character) => `\\${LETTERS[character]}`)}`;

export const decodeValue = (text: string): string | null =>
  text === "\\N"
    ? null
    : text.includes("\\")
      ? text.replace(/\\(000|.)/g, (_, letter) => CHARACTERS[letter] ?? letter)
      : text;

export const decodeLine = (line: string): (string | null)[] => line.split("\t").slice(1).map(decodeValue);
