// The module "@zabaca/croft", which needs nothing installed, and loading an asset's file.
import { resolve } from "node:path";
import { Problem, placeIn } from "./problem.ts";
import { kindOf } from "./rows.ts";

export type Kind = "ingest" | "transform" | "publish";

export class DefinedAsset {
  constructor(
    readonly kind: Kind,
    readonly options: Record<string, unknown>,
  ) {}
}

function define(kind: Kind, options: unknown): DefinedAsset {
  if (typeof options === "object" && options !== null && !Array.isArray(options))
    return new DefinedAsset(kind, options as Record<string, unknown>);
  throw new Problem("ASSET_INVALID", `${kind}() takes an object of options, not ${kindOf(options)}`);
}

function fail(code: unknown, message: unknown): never {
  const [name, text] = message === undefined ? ["ASSET_CODE_ERROR", code] : [code, message];
  throw new Problem(String(name), String(text), { own: true, ...placeIn(new Error().stack) });
}

const exports = {
  ingest: (options: unknown) => define("ingest", options),
  transform: (options: unknown) => define("transform", options),
  publish: (options: unknown) => define("publish", options),
  fail,
};

export const EXPORTS = Object.keys(exports);

Bun.plugin({
  name: "croft",
  setup: (build) => void build.module("@zabaca/croft", () => ({ exports, loader: "object" })),
});

/** Runs the file's top-level code, and returns what it exports. */
export async function loadDefinition(file: string): Promise<DefinedAsset> {
  const { default: exported } = await import(resolve(file));
  if (exported instanceof DefinedAsset) return exported;
  const message =
    exported === undefined
      ? "the file has no default export"
      : `the default export is ${kindOf(exported)}, not the result of ingest(), transform() or publish()`;
  const hint = "Write `export default ingest({…})` or `export default transform({…})`. Shared code belongs in lib/.";
  throw new Problem("ASSET_INVALID", message, { hint });
}
