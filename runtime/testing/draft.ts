// For `croft new test`: a few real rows of each input, and what the asset makes of them, as TypeScript.
import type { Row } from "../croft.d.ts";
import { query } from "../input/query.ts";
import { toProblem } from "../problem.ts";
import { send } from "../protocol.ts";
import { build } from "./build.ts";

export interface DraftJob {
  job: "draft";
  asset: string;
  /** A SELECT for each input that is built. */
  samples: Record<string, string>;
}

const keyText = (name: string) =>
  name !== "__proto__" && /^[A-Za-z_]\w*$/.test(name) ? name : `[${JSON.stringify(name)}]`;

function literalOf(value: unknown): string {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "string") return JSON.stringify(value);
  if (value instanceof Date) return `new Date("${value.toISOString()}")`;
  if (value instanceof Uint8Array) return `Uint8Array.fromBase64("${value.toBase64()}")`;
  if (Array.isArray(value)) return `[${value.map(literalOf).join(", ")}]`;
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  const fields = Object.entries(value).map(([name, item]) => `${keyText(name)}: ${literalOf(item)}`);
  return fields.length > 0 ? `{ ${fields.join(", ")} }` : "{}";
}

const listOf = (rows: unknown[], indent: string) =>
  rows.length > 0 ? `[\n${rows.map((row) => `${indent}  ${literalOf(row)},\n`).join("")}${indent}]` : "[]";

/** Sends {type: "drafted", inputs, expected, rows, unbuilt?}, where `unbuilt` is the code of a failed build. */
export async function draftTest({ asset, samples }: DraftJob): Promise<void> {
  try {
    const inputs: Record<string, Row[]> = {};
    for (const [name, sql] of Object.entries(samples)) inputs[name] = await query(sql);
    let unbuilt: string | undefined;
    const expected = await build(asset, { inputs }).catch(({ code }) => {
      unbuilt = String(code);
      return [];
    });
    const lists = Object.entries(inputs).map(([name, rows]) => `      ${name}: ${listOf(rows, "      ")},\n`);
    const rows = Object.values(inputs).flat().length;
    send({ type: "drafted", inputs: lists.join(""), expected: listOf(expected, "  "), rows, unbuilt });
  } catch (thrown) {
    send({ type: "failed", problem: toProblem(thrown) });
  }
}
