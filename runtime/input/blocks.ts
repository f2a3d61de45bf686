// Reads the file that src/run/host/blocks.h describes.
import { closeSync, openSync, readSync } from "node:fs";

type Cell = null | boolean | number | string;

/** The cells of some rows, by column and then by row. */
export type Block = Cell[][];

const WORD = Float64Array.BYTES_PER_ELEMENT;
const TAG_NUMBER = 3;
const TAG_TEXT = 4;
const CONSTANTS = [null, false, true];

const padded = (bytes: number) => Math.ceil(bytes / WORD) * WORD;

function cellsOf(numbers: Float64Array, tags: Uint8Array, text: string): Cell[] {
  const cells = new Array<Cell>(tags.length);
  for (let row = 0, at = 0; row < tags.length; row++) {
    const tag = tags[row];
    const start = at;
    if (tag === TAG_TEXT) at += numbers[row];
    cells[row] = tag === TAG_NUMBER ? numbers[row] : tag === TAG_TEXT ? text.slice(start, at) : CONSTANTS[tag];
  }
  return cells;
}

function unpack(bytes: ArrayBuffer): Block {
  const [, rows, columns] = new Float64Array(bytes);
  let offset = 3 * WORD;
  const take = (length: number) => {
    const start = offset;
    offset += padded(length);
    return start;
  };
  return Array.from({ length: columns }, () => {
    const [textBytes] = new Float64Array(bytes, take(WORD), 1);
    const numbers = new Float64Array(bytes, take(rows * WORD), rows);
    const tags = new Uint8Array(bytes, take(rows), rows);
    return cellsOf(numbers, tags, Buffer.from(bytes, take(textBytes), textBytes).toString());
  });
}

/** Nothing that unpack returns refers to it, and fresh memory costs more than the reading. */
let room = new ArrayBuffer(0);

function readBytes(file: number, offset: number, length: number): ArrayBuffer {
  if (room.byteLength < length) room = new ArrayBuffer(padded(length * 1.25));
  if (readSync(file, new Uint8Array(room), 0, length, offset) < length) throw new Error("an input was cut short");
  return room;
}

/** The block at an offset, and where it ends. Code that never waits lets timers and croft's messages in here. */
export async function readBlock(path: string, offset: number): Promise<{ block: Block; end: number }> {
  await new Promise(setImmediate);
  const file = openSync(path, "r");
  try {
    const [size] = new Float64Array(readBytes(file, offset, WORD));
    return { block: unpack(readBytes(file, offset, size)), end: offset + size };
  } finally {
    closeSync(file);
  }
}
