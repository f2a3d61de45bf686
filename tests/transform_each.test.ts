// each(): calls in any order, failed rows, lineage and batches.
import { expect, test } from "bun:test";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { sentIds } from "./paid_project.ts";

useHarness();

const each = (project, name, options, input = "items") =>
  project.transform(name, `inputs: ["${input}"], incremental: true, ${options}`);

const asking = (api) =>
  `key: "id", each: async (r, { http }) => ({ id: r.id, ...(await http.post("${api.url}", r)).json() })`;
const ascending = (ids) => ids.toSorted((a, b) => a - b);

test("chunks commit past a slow row, which alone is asked for again after a kill", async () => {
  const project = new Project();
  const pause = gate();
  const api = mockApi(async ({ body }) => {
    if (body.id === 2) await pause.opened;
    return { v: body.v };
  });
  project.items(700);
  each(
    project,
    "tags",
    `key: "id", concurrency: 4, async each(r, { http, log }) {
      await http.post("${api.url}", r); log(globalThis.answers = (globalThis.answers ?? 0) + 1, "answers"); return r; }`,
  );
  const first = project.start(["run"]);
  await until(() => api.requests.length === 700 && project.logged("tags", "699 answers"));
  expect(await project.rows("SELECT count(*) >= 500, count(*) FILTER (id = 2) FROM tags")).toEqual([[true, 0]]);
  first.kill("SIGKILL");
  await first.done;
  pause.open();
  sentIds(api);
  expect((await project.run()).step("tags").rows.total).toBe(700);
  expect([sentIds(api), api.peak <= 4]).toEqual([[2], true]);
});

test("failed rows keep their output, wait until they change or are named, and go with their input row", async () => {
  const project = new Project();
  const refused = new Set();
  const api = mockApi(({ body }) =>
    refused.has(body.id) ? new Response("no: hunter2-key", { status: 400 }) : { v: body.v },
  );
  project.write(".env", "KEY=hunter2-key\n");
  project.items(6);
  each(project, "tags", `secrets: ["KEY"], concurrency: 3, maxFailures: 3, ${asking(api)}`);
  await project.run();

  for (const id of [1, 3, 5]) refused.add(id);
  project.items(6, "id + 10");
  expect((await project.run()).problem("ROWS_FAILED")).toMatchObject({ severity: "warning", details: { rows: 3 } });
  expect(await project.value("SELECT list(v ORDER BY id) FROM tags")).toEqual([10, 1, 12, 3, 14, 5]);
  const { stdout } = await project.plain(["logs", "tags", "--failed"]);
  expect(stdout).toMatch(/id 3 failed with HTTP_ERROR/);
  expect(stdout).not.toContain("hunter2");

  refused.clear();
  sentIds(api);
  project.items(5, "id + if(id = 1, 20, 10)");
  expect((await project.run()).problem("ROWS_FAILED").details.rows).toBe(1);
  expect(sentIds(api)).toEqual([1]);
  expect((await project.run(["tags"])).codes).toEqual([]);
  expect(sentIds(api)).toEqual([3]);
  await project.croft(["status", "--check"]);
});

test("one failure too many stops the run, and every finished row is saved", async () => {
  const project = new Project();
  const api = mockApi(({ body }) =>
    body.id % 10 === 9 && !project.exists("mended") ? new Response("", { status: 400 }) : {},
  );
  project.items(40);
  each(project, "tags", `maxFailures: 1, ${asking(api)}`);
  expect((await project.run([], 1)).problem("HTTP_ERROR").details.rowsSaved).toBe(18);
  project.write("mended", "");
  sentIds(api);
  expect((await project.run()).step("tags").rows).toMatchObject({ in: 21, total: 39 });
  expect(sentIds(api)[0]).toBe(19);

  // But a few rows of a rebuild are not worth the table.
  project.remove("mended");
  await project.croft(["confirm", (await project.run(["tags", "--rebuild"], 5)).token], 1);
  expect(await project.value("SELECT count(*) FROM tags")).toBe(39);
});

test("outputs follow their input rows, also when they move, are shared, or the key's type widens", async () => {
  const project = new Project();
  const options = 'key: "word", each: (doc) => (doc.text ? doc.text.split(" ").map((word) => ({ word })) : null)';
  each(project, "pruned", `prune: true, ${options}`, "docs");
  each(project, "unpruned", options, "docs");
  const words = async (docs) => {
    project.records(
      "docs",
      Object.entries(docs).map(([id, text]) => ({ id: Number(id), text })),
    );
    await project.run();
    const listed = (table) => `(SELECT string_agg(word, '' ORDER BY word) FROM ${table})`;
    return (await project.rows(`SELECT ${listed("pruned")}, ${listed("unpruned")}`))[0];
  };
  expect(await words({ 1: "a b c", 2: "d", 3: "e" })).toEqual(["abcde", "abcde"]);
  expect(await words({ 1: "a", 2: "b e", 3: "e" })).toEqual(["abe", "abe"]);
  expect(await words({ 1: "", 2: "b e", 4.5: "f" })).toEqual(["bef", "bef"]);
  expect(await words({ 1: "", 4.5: "f" })).toEqual(["f", "bef"]);
});

test("what is to be pruned fails no check on the way, and --redo false applies a new `prune`", async () => {
  const project = new Project();
  const paid = 'key: "id", each: (r, { http }) => (r.id < 0 ? http.get(r.v) : r)';
  project.items(3);
  each(project, "unique_v", `prune: true, checks: ["unique(v)"], ${paid}`);
  each(project, "parented", `prune: true, checks: ["id IN (SELECT id FROM items)"], ${paid}`);
  each(project, "later", paid);
  await project.run();
  project.sql("items", "-- key: id\nSELECT v + 10 AS id, v FROM range(600) AS r(v)");
  const run = await project.run();
  expect(["unique_v", "parented", "later"].map((name) => run.step(name).rows.total)).toEqual([600, 600, 603]);
  each(project, "later", `prune: true, ${paid}`);
  expect((await project.run(["later", "--redo", "false"])).counts("later")).toEqual([0, 0, 3]);
});

test("outputs still follow their input rows after the input gets another key", async () => {
  const project = new Project();
  project.items(5);
  each(project, "parts", 'key: "name", prune: true, each: (r) => ({ name: r.id + ":" + r.v })');
  const names = () => project.run().then(() => project.value("SELECT list(name ORDER BY name) FROM parts"));
  await project.run();
  project.sql("items", "-- key: id, v\nSELECT id, if(id = 1, 7, id) AS v FROM range(4) AS r(id)");
  expect(await names()).toEqual(["0:0", "1:7", "2:2", "3:3"]);
  project.edit("assets/items.sql", "range(4)", "range(3)");
  expect(await names()).toEqual(["0:0", "1:7", "2:2"]);
});

test("a staged chunk with calls still open loses none of them", async () => {
  const project = new Project();
  const api = mockApi(async ({ body }) => {
    if (body.id % 97 === 0) await until(() => api.requests.some((later) => later.body.id === body.id + 4));
    return { v: body.v };
  });
  project.items(1200);
  project.sql("barred", "SELECT 777 AS id");
  each(
    project,
    "tags",
    `confirmAbove: 2000, concurrency: 8, checks: ["id NOT IN (SELECT id FROM barred)"], ${asking(api)}`,
  );
  await project.run([], 3);
  expect(api.requests.length).toBeLessThan(1100);
  project.sql("barred", "SELECT -1 AS id");
  await project.run();
  expect(ascending(sentIds(api))).toEqual([...Array(1200).keys()]);
  expect(await project.value("SELECT count(*) FROM tags WHERE v = id")).toBe(1200);
});

/** The last request that the budget allows stays open until the code has come to one past it. */
function budgetedApi(project, budget) {
  const api = mockApi(async () => {
    if (api.requests.length === budget) await until(() => project.exists("over"));
    return { tag: "real" };
  });
  return api;
}

test("under a budget, a call that caught its refusal is not saved", async () => {
  const project = new Project();
  const api = budgetedApi(project, 11);
  project.items(30);
  const tag = `await http.post("${api.url}", r).then((res) => res.json().tag, () => "stand-in")`;
  each(
    project,
    "tags",
    `key: "id", concurrency: 8, maxFailures: 30, async each(r, { http }) {
      if (r.id === 11) Bun.write("over", "");
      return { id: r.id, tag: ${tag} };
    }`,
  );
  await project.run(["--max-requests", "11"], 5);
  expect(await project.rows("SELECT tag, count(*) FROM tags GROUP BY tag")).toEqual([["real", 11]]);
  expect((await project.run()).step("tags")).toMatchObject({ requests: 19, rows: { total: 30 } });
});

test("under a budget, nor is a call that caught the refusal of another row's request", async () => {
  const project = new Project();
  const api = budgetedApi(project, 3);
  project.items(12, "id // 2");
  project.transform(
    "tags",
    `inputs: ["items"], key: "id", incremental: true, concurrency: 4, async each({ id, v }, { http }) {
      if (id === 7) Bun.write("over", "");
      cache[v] ??= http.post("${api.url}", { v });
      return { id, tag: await cache[v].then((res) => res.json().tag, () => "stand-in") };
    }`,
    "const cache = {};",
  );
  await project.run(["--max-requests", "3"], 5);
  expect(await project.rows("SELECT tag, count(*) FROM tags GROUP BY tag")).toEqual([["real", 6]]);
});

test("batches, and results that are wrong", async () => {
  const project = new Project();
  const api = mockApi(({ body }) => body.map((id) => [id, 0.5]));
  project.items(7);
  const embed = (
    results,
  ) => `key: "id", batch: 3, maxFailures: 9, columns: { e: "FLOAT[2]" }, async each(rows, { http }) {
    const vectors = (await http.post("${api.url}", rows.map((r) => r.id))).json();
    return rows.map((r, i) => (r.id === 1 ? null : { id: r.id, e: vectors[i] }))${results}; }`;
  each(project, "vectors", embed(".slice(1)"));
  each(project, "forgetful", 'key: "id", each(r) {}');
  each(project, "misspelt", 'key: "id", each: (r) => ({ idd: r.id })');
  each(project, "no_batch", 'key: "id", each: (rows) => rows.map((r) => r)');
  each(project, "odd_one", 'key: "id", batch: 4, each: (rows) => rows.map((r) => (r.id === 6 ? 6 : r))');
  each(project, "unawaited", 'key: "id", batch: 4, each: (rows) => rows.map(async (r) => r)');
  each(project, "yielding", 'key: "id", async *each(r) { yield r; }');
  const run = await project.run([], 1);
  expect(Object.fromEntries(run.problems.map((p) => [p.asset, p.hint]))).toMatchObject({
    no_batch: expect.stringContaining("`batch`"),
    odd_one: expect.stringContaining("at id 6 "),
    unawaited: expect.stringContaining("Promise.all"),
    yielding: expect.stringContaining("Leave out the *"),
  });
  expect(run.problem("ASSET_CODE_ERROR").message).toBe("each() got a batch of 3 and returned 2 results");
  expect(run.problem("ROW_NOT_OBJECT").asset).toBe("forgetful");
  expect(run.problem("CHECK_FAILED").hint).toContain("idd");

  each(project, "vectors", embed(""));
  expect((await project.run(["vectors"])).step("vectors")).toMatchObject({ replayed: 1, rows: { in: 7, total: 6 } });
  expect(api.requests.map(({ body }) => body)).toEqual([[0, 1, 2], [3, 4, 5], [6]]);
});
