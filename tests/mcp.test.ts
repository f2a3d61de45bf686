import { expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CROFT, ENV, gate, mockApi, onEnd, Project, Result, until, useHarness } from "./harness.ts";
import { paidProject } from "./paid_project.ts";
import { at, fetching, ScheduledProject } from "./scheduled_project.ts";

useHarness();

const REVISIONS = ["2025-11-25", "2026-07-28"];

/** The real client. `call` checks what every result must hold to, and gives the envelope. */
async function connect(project, { revision = REVISIONS[1], args = ["mcp"], env = {} } = {}) {
  const options = revision === REVISIONS[1] ? { versionNegotiation: { mode: "auto" } } : {};
  const client = new Client({ name: "test", version: "1" }, options);
  const transport = new StdioClientTransport({ command: CROFT, args, cwd: project.root, env: { ...ENV, ...env } });
  await client.connect(transport);
  onEnd(() => client.close());
  expect(client.getNegotiatedProtocolVersion()).toBe(revision);
  async function call(name, input = {}, ok = true, options = {}) {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: input }, options);
    const { text } = content[0];
    expect([structuredContent.ok, isError, structuredContent.command], text).toEqual([ok, !ok, name]);
    expect(JSON.parse(text)).toEqual(structuredContent);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(32_000);
    return new Result({ stdout: text, stderr: "" });
  }
  return { client, call };
}

test.each(REVISIONS)("the working loop goes through all of the tools in revision %s", async (revision) => {
  const project = new Project(null);
  await project.croft(["init"]);
  const { command, args } = JSON.parse(project.read(".mcp.json")).mcpServers.croft;
  expect(command).toBe("croft");
  const { client, call } = await connect(project, { revision, args });
  expect(client.getInstructions()).toContain("validate, preview, run");
  expect(client.getServerVersion().name).toBe("croft");

  const { tools } = await client.listTools();
  const namesOf = (some) => some.map((tool) => tool.name).join(" ");
  expect(namesOf(tools)).toBe("status validate describe graph query preview run logs changes test docs");
  expect(namesOf(tools.filter((tool) => !tool.annotations.readOnlyHint))).toBe("validate preview run test");
  // A new option reaches agents by itself, so it has to be let in here.
  const parameters = Object.fromEntries(
    tools.map((tool) => [tool.name, Object.keys(tool.inputSchema.properties).join(" ")]),
  );
  expect(parameters).toMatchObject({
    run: "assets upstream only exclude due dry-run max-requests max-tokens max-dollars no-wait",
    preview: "assets exclude rows where rebuild",
    query: "sql param params preview engine limit",
  });

  const api = mockApi(() => [{ id: 1 }, { id: 2 }]);
  project.write(".env", "KEY=very-secret-value\n");
  project.ingest(
    "orders",
    `key: "id", secrets: ["KEY"], async *rows({ http, secret }) {
      console.log("key", secret("KEY"));
      Bun.spawnSync(["echo", '{"jsonrpc":"2.0"'], { stdout: "inherit" });
      yield (await http.get("${api.url}")).json();
    }`,
  );
  project.sql("totals", "SELEC count(*) AS n FROM orders");
  expect((await call("validate", {}, false)).problem("SQL_SYNTAX").file).toBe("assets/totals.sql");
  project.edit("assets/totals.sql", "SELEC", "SELECT");
  await call("validate");
  await call("preview", { assets: ["orders", "totals"], rows: 1 });
  expect((await call("query", { sql: "-- trial\nFROM totals", preview: true })).data.rows).toMatchObject([{ n: 1 }]);
  expect((await call("run", { assets: "orders", dryRun: true })).data.steps[0].action).toBe("fetch");
  expect((await call("run", { exclude: ["example_sales"], "max-dollars": 0.5 })).built).toEqual(["orders", "totals"]);
  const { data } = await call("query", { sql: "SELECT n + $1 AS n, $2 AS s FROM totals", params: [1, "--json"] });
  expect(data.rows).toEqual([{ n: 3, s: "--json" }]);
  const log = (await call("logs", { asset: "orders", where: "" })).text;
  expect([log.includes("jsonrpc"), log.includes("very-secret-value")]).toEqual([true, false]);
  for (const [name, asset] of [
    ["describe", "totals"],
    ["changes", "orders"],
  ])
    expect((await call(name, { asset })).data).toEqual((await project.croft([name, asset])).data);
  expect((await call("graph", { assets: ["+totals"], format: "mermaid" })).text).toContain("orders");
  expect((await call("status", { check: true })).data.assets).toHaveLength(3);
  expect((await call("docs", { topic: "mcp/results" })).data.text).toContain("32,000 bytes");
  project.write("tests/a.test.ts", `import { test } from "bun:test"; test("a", () => console.log("noise"));`);
  expect((await call("test")).text).toContain('"passed":1');
  await expect(client.callTool({ name: "confirm" })).rejects.toMatchObject({ code: -32602 });
});

test("an agent cannot agree to anything, and wrong arguments are problems", async () => {
  const { project, api } = paidProject(3);
  project.edit("assets/labels.ts", "incremental: true,", "incremental: true, confirmAbove: 2,");
  const { call } = await connect(project);
  expect((await call("test", { assets: null })).envelope.next).toMatchObject([{ command: "croft docs testing" }]);
  const asked = await call("run", {}, false);
  expect(asked.problem("LARGE_REPROCESS")).toMatchObject({
    hint: expect.stringContaining("ask them to run `croft run labels`"),
    details: { impact: { rows: 3 } },
  });
  expect([asked.envelope.confirmation, api.requests]).toEqual([undefined, []]);

  const withheld = {
    run: ["rebuild", "redo", "fresh", "allow-shrink", "allowShrink", "--rebuild", "reconcile", "from"],
    preview: ["fresh"],
    query: ["output", "format"],
  };
  for (const [tool, names] of Object.entries(withheld))
    for (const name of names)
      expect((await call(tool, { [name]: true }, false)).problem("USAGE_ERROR").hint).toContain("Ask them");
  for (const [tool, input, words] of [
    ["run", { assets: ["items", "--rebuild"] }, "--rebuild"],
    ["run", { exclude: ["--rebuild"] }, "--rebuild"],
    ["run", { asset: "items" }, "Did you mean `assets`?"],
    ["run", { env: "prod" }, "one environment"],
    ["run", { only: "yes" }, "true or false"],
    ["run", { assets: ["items\0x"] }, "NUL"],
    ["query", { sql: "FROM items", limit: -1 }, "whole number"],
    ["query", { sql: "-" }, "problems"],
    ["query", { sql: "DELETE FROM items" }, "SELECT"],
    ["describe", {}, "needs `asset`"],
  ])
    expect((await call(tool, input, false)).text).toContain(words);
  expect(api.requests).toEqual([]);
});

test("an agent's runs and previews lift no hold, and cause none", async () => {
  const project = await ScheduledProject.ran();
  const { call } = await connect(project, at("10:30"));
  project.remove(".croft/ledger.sqlite");
  project.serve(2);
  expect((await call("run")).codes).toEqual([]);
  expect((await project.due("11:00")).built).toEqual(["orders"]);

  project.edit("assets/orders.ts", "retries: 0", "retries: 1");
  project.ingest("fresh", `schedule: "every hour", ${fetching(project.api.url)}`);
  await call("preview", { assets: ["orders", "fresh"] });
  const warning = { code: "SCHEDULE_HELD", hint: expect.stringContaining("ask a person") };
  expect((await call("run")).problems).toMatchObject([warning, warning]);
  expect((await project.due("12:00")).built).toEqual([]);
  project.remove(".croft/ledger.sqlite");
  expect((await project.due("13:00")).built).toEqual([]);

  await project.run([], 0, at("13:05"));
  expect((await project.due("14:00")).built.sort()).toEqual(["fresh", "orders"]);
});

test("a long result is cut to fit, and says what is missing", async () => {
  const project = new Project();
  project.ingest("noisy", `*rows() { for (let i = 0; i < 5000; i++) console.log("line " + i); yield [{ id: 1 }]; }`);
  const { call } = await connect(project);
  const query = (sql, limit = 0) => call("query", { sql, limit });

  const long = await query(`SELECT range AS id, repeat('é"😀', 2000) AS body FROM range(200)`);
  const kept = long.data.rows.length;
  expect(kept).toBeGreaterThan(20);
  expect(long.data).toMatchObject({ rowCount: 200, truncatedRows: 200 - kept });
  expect(long.data.rows[kept - 1]).toEqual({ id: kept - 1, body: expect.stringMatching(/^[é"😀]+…\[cut\]$/u) });
  expect(long.envelope.omitted.parts).toMatchObject([
    { path: "data.rows", unit: "items", kept, total: 200 },
    { path: "data.rows[].body", unit: "bytes" },
  ]);
  const many = await query(`SELECT 0.1::DOUBLE AS d, 9007199254740993 AS big FROM range(100000)`);
  expect(many.data.rows.length + many.data.truncatedRows).toBe(100000);
  expect(many.text).toContain('{"d":0.1,"big":"9007199254740993"}]');
  const wide = await query(`SELECT ${Array.from({ length: 1500 }, (_, i) => `repeat('x', 40) AS c${i}`)}`);
  expect(wide.envelope.omitted.parts).toContainEqual(expect.objectContaining({ unit: "fields", total: 1500 }));
  expect((await query(`SELECT 1 AS ${"n".repeat(40000)}`)).envelope.omitted.parts[0].path).toBe("data");
  expect((await query("SELECT 1")).envelope.omitted).toBeUndefined();

  await call("run");
  const { lines } = (await call("logs", { asset: "noisy" })).data;
  expect([lines.join().includes("line 4999"), lines.join().includes("line 100,")]).toEqual([true, false]);
});

test.each(REVISIONS)(
  "in revision %s a run tells its progress, blocks no call, and can be cancelled",
  async (revision) => {
    const held = gate();
    const { project, api } = paidProject(3, (id) => (id === 1 ? held.opened : "a"), { environments: { dev: {} } });
    const { call } = await connect(project, { revision, args: ["mcp", "--env", "dev"] });
    const [reports, stop] = [[], new AbortController()];
    const running = call("run", {}, true, { onprogress: (report) => reports.push(report), signal: stop.signal });
    await until(() => api.requests.length === 2 && reports.some(({ message }) => message.startsWith("labels: ")));
    expect(reports.map((report) => report.progress)).toEqual(reports.map((_, i) => i + 1));
    stop.abort();
    await expect(running).rejects.toThrow();
    expect((await call("query", { sql: "FROM items" })).envelope.environment).toBe("dev");
    const exits = async () => (await call("logs", { runs: true })).data.runs.map((run) => run.exit);
    await until(async () => (await exits())[0] !== undefined);
    held.open();
    expect((await call("run")).built).toEqual(["labels"]);
    expect(await exits()).toEqual([0, 130]);
    await project.croft(["query", "FROM items"], 2);
  },
);

test("each bad message gets its error, and nothing but answers is printed", async () => {
  const request = (id, method, params) => JSON.stringify({ method, params, jsonrpc: "2.0", id });
  const revision = (name) => ({ _meta: { "io.modelcontextprotocol/protocolVersion": name } });
  const lines = [
    ["{", null, -32700],
    ["[]", null, -32600],
    ['{"id":1,"method":"ping"}', 1, -32600],
    ['{"jsonrpc":"2.0","id":{},"method":"ping"}', null, -32600],
    ['{"jsonrpc":"2.0","id":2,"method":"ping","params":{"n":123456789012345678901234567890}}', 2, -32700],
    [request(3, "tools/call", { name: "query", arguments: { sql: " ".repeat(5 << 20) } }), 3, -32600],
    [request(4, "tools/call", []), 4, -32602],
    [request(5, "tools/call", { name: "docs", arguments: "sql" }), 5, -32602],
    [request(6, "resources/list"), 6, -32601],
    [request(7, "tools/list", revision("1999-01-01")), 7, -32022],
    [" \r"],
    ['{"jsonrpc":"2.0","id":8,"result":{}}'],
    [request(undefined, "notifications/cancelled", { requestId: 99 })],
    [request(undefined, "tools/call", { name: "run" })],
    [request("a", "initialize", { protocolVersion: "1999-01-01" }), "a", undefined],
    [request("b", "tools/call", { name: "status" }), "b", undefined],
  ];
  const stdin = lines.map(([line]) => line).join("\n");
  const { exit, stdout } = await new Project(null).plain(["mcp", "--json"], { stdin });
  const answers = stdout.trimEnd().split("\n").map(JSON.parse);
  expect(answers.map(({ id, error }) => [id, error?.code])).toEqual(
    lines.filter((line) => line.length > 1).map((line) => line.slice(1)),
  );
  expect(answers.find(({ id }) => id === 7).error.data.supported).toEqual(expect.arrayContaining(REVISIONS));
  expect([exit, answers.at(-2).result.protocolVersion, answers.at(-1).result.isError]).toEqual([0, REVISIONS[0], true]);
});
