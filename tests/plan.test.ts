// What a run takes in, in what order, and why.
import { expect, test } from "bun:test";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";

useHarness();

async function chain() {
  const project = new Project();
  project.items(4);
  project.sql("even", "-- key: id\nFROM items WHERE id % 2 = 0");
  project.sql("total", "SELECT count(*) AS n FROM even");
  expect((await project.run(["total"])).built).toEqual(["items", "even", "total"]);
  return project;
}

test("a change spreads only as far as rows differ", async () => {
  const project = await chain();
  project.edit("assets/even.sql", "FROM items WHERE", "from /* still */ ITEMS\n  where");
  expect((await project.run()).built).toEqual([]);
  project.items(4, "id + id % 2");
  expect((await project.run()).built).toEqual(["items", "even"]);
  project.items(2, "id + id % 2");
  expect((await project.run()).built).toEqual(["items", "even", "total"]);
  project.write("croft.json", '{"timezone": "Asia/Tokyo"}');
  expect((await project.run()).step("total").reason).toBe("time zone changed");
});

test("selectors, --only, --upstream and --dry-run", async () => {
  const project = await chain();
  project.items(6);
  const forecast = (await project.run(["--dry-run"])).data.steps;
  expect(forecast.map((step) => [step.action, step.reason])).toEqual([
    ["rebuild", "SQL changed"],
    ["rebuild", "if input items changes"],
    ["rebuild", "if input even changes"],
  ]);
  expect((await project.run(["[h-j]t*", "--only"])).built).toEqual(["items"]);
  expect((await project.run(["total"])).built).toEqual([]);
  expect((await project.run(["total", "--upstream"])).built).toEqual(["even", "total"]);
  expect((await project.run(["totl"], 2)).problem("USAGE_ERROR").hint).toContain("`total`");
  for (const flags of [["--rebuild"], ["even", "--redo", "true"], ["even", "--from", "-3d"], ["x*"]])
    (await project.run(flags, 2)).problem("USAGE_ERROR");
});

test("a new check is applied to stored rows, and runs no code", async () => {
  const project = new Project();
  const api = mockApi(() => ({ n: 1 }));
  const asset = (checks) =>
    project.transform(
      "t",
      `inputs: ["items"], checks: [${checks}], async *rows({ http }) { yield (await http.get("${api.url}")).json(); }`,
    );
  project.items(1);
  asset("");
  await project.run();
  asset('"n > 1"');
  await project.run([], 3);
  expect((await project.croft(["status"])).data.assets.map((a) => a.status)).toEqual(["ok", "failed"]);
  asset("");
  expect((await project.run()).built).toEqual([]);
  asset('"n > 0", "n < 2"');
  await project.run();
  asset('"n < 2", "n > 0"');
  await project.croft(["status", "--check"]);
  expect(api.requests).toHaveLength(1);
});

test("what is broken stops its readers, and nothing else", async () => {
  const project = await chain();
  project.sql("even", "SELECT ('x' || id)::INT AS id FROM items");
  project.sql("ping", "FROM pong");
  project.sql("pong", "FROM ping");
  project.sql("lost", "SELECT 1\nFROM itmes");
  project.sql("fine", "FROM items");
  project.sql("found", "FROM lost");
  project.sql("looped", "WITH n(i) AS (SELECT 1 UNION FROM n) FROM n");
  expect((await project.run(["--dry-run"], 2)).step("found").action).toBe("skip");
  const result = await project.run([], 1);
  expect(result.built).toEqual(["fine"]);
  expect(result.codes.sort()).toEqual(["CYCLE", "CYCLE", "QUERY_FAILED", "UNKNOWN_TABLE", "UNKNOWN_TABLE"]);
  expect(result.problems.find((p) => p.asset === "looped").hint).toContain("RECURSIVE");
  expect(result.problems.find((p) => p.asset === "lost")).toMatchObject({
    file: "assets/lost.sql",
    line: 2,
    column: 6,
  });
  expect(result.step("total")).toMatchObject({ status: "skipped", reason: "needs even, which failed" });
  expect(await project.value("SELECT count(*) FROM even")).toBe(2);
});

test("a run with nothing to do starts neither DuckDB nor Bun", async () => {
  const project = await chain();
  project.records("people", [{ id: 1 }]);
  project.transform(
    "copy",
    'inputs: ["people"], async *rows({ rows }) { for await (const r of rows("people")) yield { ...r }; }',
  );
  await project.run();
  // The dynamic loader reports every program and library that it loads.
  const { exit, stderr } = await project.plain(["run"], { env: { LD_DEBUG: "files" } });
  expect(exit).toBe(0);
  expect(stderr).toContain("libglib");
  expect(stderr).not.toMatch(/libduckdb|croft\/bun/);

  project.records("people", [{ id: 1, n: 2 }], 'key: "n"');
  const forecast = await project.run(["--dry-run"], 2);
  expect([forecast.codes, forecast.step("people").action]).toEqual([["INGEST_CONFIG_CHANGED"], "skip"]);
});

test("independent steps run at once, up to `concurrency`", async () => {
  const project = new Project({ concurrency: 3 });
  const all = gate();
  const api = mockApi(() => all.opened.then(() => [{ id: 1 }]));
  for (const name of "abcd")
    project.ingest(name, `async *rows({ http }) { yield (await http.get("${api.url}")).json(); }`);
  const running = project.run();
  await until(() => api.active === 3);
  all.open();
  expect((await running).built).toEqual([..."abcd"]);
  expect(api.peak).toBe(3);
});

test("the reader of a table that no asset makes is not offered itself", async () => {
  const project = new Project();
  project.sql("b", "FROM a");
  expect((await project.croft(["validate"], 2)).problem("UNKNOWN_TABLE").hint).not.toContain("`b`");
});

test("a column that an edit upstream would bring is hinted at", async () => {
  const project = new Project();
  project.sql("a", "SELECT 1 AS x");
  project.sql("b", "FROM a");
  await project.run();
  project.sql("a", "SELECT 1 AS x, 2 AS fresh");
  project.sql("c", "SELECT fresh FROM b");
  const { hint } = (await project.run(["c"], 2)).problem("UNKNOWN_COLUMN");
  expect(hint).toContain("`croft run c --upstream`, or `croft preview a c`");
  await project.croft(["preview", "a", "c"]);
});

test("a check is applied again when another table that it reads changes", async () => {
  const project = new Project();
  const rule = "person IN (SELECT id FROM people)";
  project.records("people", [{ id: 1 }, { id: 2 }, { id: 3 }]);
  project.sql("visits", `-- warn: ${rule}\nSELECT 3 AS person`);
  project.records("orders", [{ id: 1, person: 3 }], `key: "id", checks: ["${rule}"]`);
  await project.run();
  expect((await project.run()).built).toEqual([]);

  project.records("people", [{ id: 1 }, { id: 2 }]);
  expect((await project.run(["--dry-run"])).step("visits").action).toBe("update");
  await project.run(["people", "--only"]);
  expect((await project.croft(["status", "--check"], 1)).data.assets.filter((a) => a.stale)).toHaveLength(2);
  const failed = (await project.run([], 3)).problems.map(({ asset, severity }) => `${asset} ${severity}`);
  expect(failed.sort()).toEqual(["orders error", "visits warning"]);

  project.records("people", [{ id: 1 }, { id: 2 }, { id: 3 }]);
  expect((await project.run()).problems).toEqual([]);
  await project.croft(["status", "--check"]);
});

test("a check that reads the clock is applied to rows that did not change", async () => {
  const project = new Project();
  // True only within the transaction that stamps the row.
  project.sql("young", "-- key: id\n-- check: _loaded_at >= now()\nSELECT 1 AS id");
  await project.run();
  (await project.run(["young", "--rebuild"], 3)).problem("CHECK_FAILED");
});

test("rows that a merge leaves alone are not judged by the clock again", async () => {
  const project = new Project();
  const rows = "rows: ({ since = 0 }) => [{ id: since + 1 }]";
  project.ingest("feed", `key: "id", incremental: "id", checks: ["_loaded_at >= now()"], ${rows}`);
  await project.run();
  expect((await project.run()).counts("feed")).toEqual([1, 0, 0]);
});

test("turning prune on starts a step", async () => {
  const project = new Project();
  project.transform("copy", 'inputs: ["items"], key: "id", incremental: true, each: ({ id }) => ({ id })');
  for (const count of [5, 3]) {
    project.items(count);
    await project.run();
  }
  project.edit("assets/copy.ts", "each:", "prune: true, each:");
  expect((await project.run()).counts("copy")).toEqual([0, 0, 2]);
  expect((await project.run()).built).toEqual([]);
  expect((await project.croft(["status"])).codes).toEqual([]);
});

test("status tells of an edit until no row of the earlier code is left", async () => {
  const project = new Project();
  project.items(6);
  project.transform("copy", 'inputs: ["items"], key: "id", incremental: true, each: ({ id }) => ({ id, by: "a" })');
  await project.run();
  const edited = async () => (await project.croft(["status", "--check"])).codes.includes("EDITED_SINCE_LAST_RUN");
  expect(await edited()).toBe(false);

  project.edit("assets/copy.ts", '"a"', '"b"');
  await project.run(["copy", "--redo", "id < 2"]);
  expect(await edited()).toBe(true);
  project.items(7, "if(id = 2, -1, id)");
  expect((await project.run()).codes).toEqual([]);
  await project.run(["copy", "--redo", "id IN (1, 3, 4)"]);
  expect(await edited()).toBe(true);
  await project.run(["copy", "--redo", "id = 5"]);
  expect(await edited()).toBe(false);

  project.edit("assets/copy.ts", '"b"', '"c"');
  await project.run(["copy", "--redo", "true"]);
  expect(await edited()).toBe(false);
});

test("selectors name what is upstream, downstream or in a folder, and --exclude wins", async () => {
  const project = new Project();
  project.sql("a", "SELECT 1 AS x");
  project.sql("marts/b", "FROM a");
  project.sql("marts/deep/c", "FROM b");
  project.sql("d", "FROM c");
  project.sql("e", "FROM a");
  const names = async (command, ...words) => {
    const { data } = await project.croft([command, ...words]);
    return (data.steps ?? data.assets)
      .map(({ asset, name }) => asset ?? name)
      .sort()
      .join("");
  };
  for (const command of ["graph", "status", "validate"]) {
    expect(await names(command, "+b")).toBe("ab");
    expect(await names(command, "+b+", "--exclude", "assets/marts/deep/")).toBe("abd");
  }
  expect(await names("graph", "--exclude", "c+")).toBe("abe");
  expect((await project.plain(["graph", "marts/"])).stdout).toMatch(/^b .*\n└─ c /m);
  expect((await project.croft(["run", "marts"], 2)).problem("USAGE_ERROR").hint).toContain("`marts/`");
  await project.croft(["run", "--exclude", "nowhere/"], 2);
  expect((await project.run(["b", "--exclude", "a"], null)).built).toEqual([]);
  expect(await names("run", "marts/", "--exclude", "d")).toBe("abc");
  expect(await names("preview", "c+")).toBe("cd");
});
