// What croft makes of a TypeScript asset before it runs: its options, its requests, and its identity.
import { expect, test } from "bun:test";
import { mockApi, Project, useHarness } from "./harness.ts";
import { PER_ROW } from "./paid_project.ts";

useHarness();

const LOOP = 'async *rows({ newRows }) { for await (const r of newRows("items")) yield { id: r.id }; }';
const about = (result, asset) => result.problems.filter((p) => p.asset === asset && p.severity !== "info");

test("a wrong option is named, at its line", async () => {
  const project = new Project();
  project.items(1);
  const cases = [
    ["transform", `${PER_ROW}, ${LOOP},\nconfirmAbve: 5`, /no option `confirmAbve`.*Did you mean `confirmAbove`/],
    ["transform", `${PER_ROW}, ${LOOP},\neach: (r) => r`, /both `rows` and `each`/],
    ["transform", `${PER_ROW}, ${LOOP},\nconcurrency: 4`, /`concurrency` works only with `each`/],
    ["transform", `${PER_ROW}, each: (r) => r,\nconcurrency: 0`, /whole number from 1 to 1,024, not 0/],
    ["transform", `${PER_ROW}, each: (r) => r,\nbatch: "10"`, /`batch` must be a whole number.*not "10"/],
    ["transform", `${PER_ROW}, each: (r) => r,\nmaxFailures: NaN`, /not NaN/],
    ["transform", `${PER_ROW}, ${LOOP},\nrateLimit: "fast"`, /"20\/s"/],
    ["transform", `${PER_ROW}, ${LOOP},\ntimeout: 30`, /`timeout` must be a length of time/],
    ["transform", `${PER_ROW}, ${LOOP},\nreuse: "1 month"`, /`reuse`/],
    ["transform", `${PER_ROW}, ${LOOP},\nchecks: "id > 0"`, /list of texts/],
    ["transform", `${PER_ROW}, ${LOOP},\nsecrets: ["sk-live-123"]`, /not the name of a variable/],
    ["transform", `inputs: ["items"], key: "id",\neach: (r) => r`, /only in an incremental transform/],
    ["transform", `${PER_ROW},\nrows: [{ id: 1 }]`, /`rows` must be a function/],
    ["ingest", `key: "id", rows: () => [],\nincremental: true`, /the field that holds the cursor/],
    ["ingest", `key: "id", rows: () => [], incremental: { field: "at",\nlookbak: "1d" }`, /Did you mean `lookback`/],
    ["ingest", `key: "id", rows: () => [],\nwrite: "marge"`, /Did you mean `merge`/],
    ["ingest", `key: "id", rows: () => [],\nwrite: "append"`, /with a key cannot append/],
    ["ingest", `key: "id", rows: () => [], write: "merge",\nmissing: "kepp"`, /Did you mean `keep`/],
    ["ingest", `key: "id", rows: () => [],\nmissing: "keep"`, /only in an ingest that merges/],
    ["ingest", `file: "files/a.csv", incremental: true,\nmissing: "keep"`, /needs a key/],
    ["transform", `${PER_ROW}, each: (r) => r,\nmissing: "keep"`, /no option `missing`/],
    ["ingest", `rows: () => [],\ncsv: { header: true }`, /`csv` works only with `file`/],
    ["ingest", `file: "files/a.csv", csv: { header: true,\nskip: -1 }`, /skip/],
    ["ingest", `rows: () => [],\nincremental: "at"`, /write: "append"/, "INCREMENTAL_WITHOUT_KEY"],
    ["transform", `inputs: ["items"], ${LOOP},\nincremental: true`, /no key/, "INCREMENTAL_WITHOUT_KEY"],
  ];
  for (const [i, [kind, options]] of cases.entries()) project.code(kind, `a${i}`, options);
  const result = await project.croft(["validate"], 2);
  for (const [i, [, options, words, code = "ASSET_INVALID"]] of cases.entries()) {
    const problems = about(result, `a${i}`);
    expect(problems, options).toMatchObject([{ code, file: `assets/a${i}.ts`, line: 3 }]);
    expect(`${problems[0].message} ${problems[0].hint}`).toMatch(words);
  }
  expect(result.text).not.toContain("sk-live");
});

test("a file that does not load spoils only itself", async () => {
  const project = new Project();
  const api = mockApi(() => ({}));
  project.write("lib/bad.ts", '\n\nthrow new Error("from lib");');
  const cases = {
    a_syntax: ["\nconst x = ;", { code: "ASSET_INVALID", line: 2, column: 11 }],
    b_throws: ['import "../lib/bad.ts";', { code: "ASSET_CODE_ERROR", file: "lib/bad.ts", line: 3 }],
    c_exits: ["\nprocess.exit(0);", { code: "ASSET_INVALID", line: 2 }],
    d_dies: ['process.kill(process.pid, "SIGKILL");', { message: expect.stringContaining("SIGKILL") }],
    e_spins: ["for (;;);", { message: expect.stringContaining("did not load") }],
    f_lost: ['\nimport x from "not-here"; x();', { line: 2, hint: expect.stringContaining("npm install not-here") }],
    g_plain: ["export default { file: 'a.csv' };", { code: "ASSET_INVALID" }],
    h_opens: ['\nimport { x } from "@duckdb/node-api"; x();', { code: "ASSET_OPENS_DATABASE", line: 2 }],
    i_fetches: [`await fetch("${api.url}");`, { message: expect.stringContaining("makes a request") }],
  };
  for (const [name, [source]] of Object.entries(cases)) project.write(`assets/${name}.ts`, source);
  project.write(
    "assets/z.ts",
    '\ufeffimport { ingest } from "@zabaca/croft";\r\nexport default ingest({ rows: () => [{ a: 1 }] });\r\n',
  );
  project.write("bunfig.toml", 'preload = ["./lib/bad.ts"]');
  const result = await project.run([], 2);
  for (const [name, [, expected]] of Object.entries(cases)) expect(about(result, name), name).toMatchObject([expected]);
  expect([result.built, api.requests]).toEqual([["z"], []]);
});

test("requests are seen in code, through lib/ and packages, and not in comments or text", async () => {
  const project = new Project();
  project.items(1);
  project.write("lib/net.ts", "export const ask = (u) => globalThis.fetch(u); export const free = (n) => n / 2;");
  const packages = {
    pure: 'export default () => "fetch";',
    client: "export default (u) => fetch(u);",
    sockets: 'import { get } from "node:https"; export default get;',
  };
  for (const [name, code] of Object.entries(packages)) project.write(`node_modules/${name}/index.js`, code);
  const [free, paid, around] = [[], ["TRANSFORM_MAKES_REQUESTS"], ["TRANSFORM_MAKES_REQUESTS", "UNMETERED_CLIENT"]];
  const cases = [
    [free, "rows: () => [{ a: 'fetch(x)', b: `http.get(u)`, c: /'fetch\\(/.source, http: 1 }] // fetch(u)\n"],
    [free, "rows({ http }) { /* http.get(u) */ return []; }"],
    [free, "rows: () => [{ a: free(1) }]", 'import { free } from "../lib/net.ts";'],
    [free, "rows: () => [{ a: f() }]", 'import f from "pure"; import type { X } from "client";'],
    [paid, "rows: ({ http: h }) => h.get(u)"],
    [paid, 'rows: (c) => c["http"].get(u)'],
    [paid, `rows: () => [{ a: \`\${fetch(u)}\` }]`],
    [paid, "rows: () => ask(u)", 'import { ask } from "../lib/net.ts";'],
    [paid, "rows: () => f(u)", 'import f from "client";'],
    [paid, "rows: () => import(name)"],
    [around, "rows: () => get(u)", 'import { get } from "node:http";'],
    [around, "rows: () => f(u)", 'import f from "sockets";'],
    [around, "rows: () => Bun.fetch(u)"],
    [around, "rows: () => f(u)", 'import { fetch as f } from "bun";'],
    [paid, "rows: () => client({ fetch })"],
    [paid, 'rows: () => createRequire(u)("client")', 'import { createRequire } from "node:module";'],
    [free, "rows: () => [{ http: r.status, fetch: f(r) }]"],
    [paid, 'key: "id", incremental: true, rows: ({ rows }) => fetch(rows("items"))'],
    [free, 'key: "id", incremental: true, rows: ({ newRows }) => fetch(newRows("items"))'],
  ];
  for (const [i, [, code, imports]] of cases.entries())
    project.transform(`a${i}`, `inputs: ["items"], ${code}`, imports);
  const result = await project.croft(["validate"]);
  for (const [i, [codes, code, imports]] of cases.entries())
    expect(
      about(result, `a${i}`).map((p) => p.code),
      `${imports} ${code}`,
    ).toEqual(codes);
  expect(about(result, "a7")[0]).toMatchObject({ file: "lib/net.ts", line: 1 });
});

test("code runs again after an edit to it, and after no other change", async () => {
  const project = new Project();
  project.items(1);
  project.write("lib/f.ts", 'export const f = (n: number) => n + 1;\nexport const rules = ["id >= 0"];');
  project.write("lib/prompt.txt", "first");
  const body =
    'async *rows({ rows }) { for await (const r of rows("items")) yield { id: r.id, v: f(1), t: Date.now() }; }';
  const imports = 'import { f, rules } from "../lib/f.ts";';
  for (const name of ["layout", "options", "edited"]) project.transform(name, `inputs: ["items"], ${body}`, imports);
  project.transform("prompted", 'inputs: ["items"], rows: () => [{ p }]', 'import p from "../lib/prompt.txt";');
  project.transform("outside", 'inputs: ["items"], columns: { a: process.env.TYPE }, rows: () => [{ a: 1 }]');
  await project.run([], 0, { env: { TYPE: "BIGINT" } });

  const relaid = body
    .replaceAll('"', "'")
    .replace("id: r.id", '/*! why */ "id": (r as any).id')
    .replaceAll(" {", "\n{");
  project.transform("layout", `inputs: [\n'items',\n], ${relaid.replace("yield\n", "yield ")},`, imports);
  project.write(
    "assets/layout.ts",
    `#!/usr/bin/env bun\n${project.read("assets/layout.ts")}`.replace("yield", "//! x\nyield"),
  );
  project.transform(
    "options",
    `description: about, inputs: ["items"], checks: rules, ${body}, timeout: "1h", confirmAbove: 5`,
    `${imports} const about = ["a", "b"].join();`,
  );
  project.edit("assets/edited.ts", "f(1)", "f(2)");
  project.write("lib/prompt.txt", "second");
  project.edit("lib/f.ts", "export const rules", "// why\nexport const unused = 1;\nexport const rules");
  const { data } = await project.run([], 0, { env: { TYPE: "DOUBLE" } });
  const ran = data.steps.filter((step) => step.rows.added > 0).map((step) => step.asset);
  expect(ran.sort()).toEqual(["edited", "outside", "prompted"]);

  project.edit("lib/f.ts", "n + 1", "n + 2");
  expect((await project.run([], 0, { env: { TYPE: "DOUBLE" } })).built.sort()).toEqual(["edited", "layout", "options"]);
});

test("a client made at the top level does not make croft load the file for every command", async () => {
  const project = new Project();
  project.items(1);
  project.linkPackages();
  project.write(".env", "KEY=sk-test-key\n");
  const top = `import OpenAI from "openai"; const client = new OpenAI({ apiKey: process.env.KEY, baseURL: "http://127.0.0.1:1" });`;
  // The description would differ after another load.
  project.transform(
    "a",
    `${PER_ROW}, secrets: ["KEY"], description: String(client.maxRetries) + crypto.randomUUID(), ${LOOP}`,
    top,
  );
  await project.run();
  const described = async () => (await project.croft(["describe", "a"])).data.description;
  expect(await described()).toBe(await described());
});
