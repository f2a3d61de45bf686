// Zip archives and workbooks, taken apart and put together by hand.
import { readFileSync } from "node:fs";
import { inflateRawSync } from "node:zlib";

/** {name: text} of an archive whose parts are deflated, and have their sizes in front. */
export function unzip(path) {
  const bytes = readFileSync(path);
  const parts = {};
  for (let at = 0; bytes.readUInt32LE(at) === 0x04034b50; ) {
    const name = bytes.toString("utf8", at + 30, at + 30 + bytes.readUInt16LE(at + 26));
    const start = at + 30 + name.length + bytes.readUInt16LE(at + 28);
    at = start + bytes.readUInt32LE(at + 18);
    parts[name] = inflateRawSync(bytes.subarray(start, at)).toString();
  }
  return parts;
}
