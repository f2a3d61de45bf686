// The name under which a row's responses are saved.
//
// Without a key it is a hash of the row. With one it is a hash of the key and one of each cell, so that the row is still
// known when `watch` has come to hide some of its columns.
import { unobserved } from "../input/reads.ts";
import { printJson } from "../json.ts";

export interface Owner {
  name: string;
  /** For a row with a key: how the names of all its versions begin, and whether one of those is this row. */
  versions?: { prefix: string; includes(name: string): boolean };
  /** Its name in a store of croft 0.1. */
  formerName?: string;
}

const shortHash = (text: string): string => Bun.hash(text).toString(36);

export function identify(row: object, key: readonly string[] = []): Owner {
  const whole = unobserved(() => Bun.SHA256.hash(printJson(row), "base64"));
  const cells = unobserved(() => Object.entries(row));
  const keyCells = cells.filter(([name]) => key.some((column) => column.toLowerCase() === name.toLowerCase()));
  if (keyCells.length === 0) return { name: whole };

  const prefix = `${shortHash(printJson(keyCells))} `;
  const hashes = cells.map((cell) => shortHash(printJson(cell)));
  const includes = (name: string) => new Set(name.split(" ")).isSupersetOf(new Set(hashes));
  return { name: `${prefix}${hashes.join(" ")}`, versions: { prefix, includes }, formerName: whole };
}
