// Which input rows come to a transform again: `watch`, `refresh`, and a loop's checkpoint().
import { expect, test } from "bun:test";
import { useHarness } from "./harness.ts";
import { confirmed } from "./paid_project.ts";
import { on, SpendingProject } from "./spending_project.ts";

useHarness();

const columns = (project, list, count = 6) =>
  project.sql("items", `-- key: id\nSELECT id, ${list} FROM range(${count}) AS r(id)`);

test("croft offers `watch` before it pays for a column that was never read, and the line then costs nothing", async () => {
  const project = new SpendingProject(0);
  project.each("confirmAbove: 3", "{ id: r.id, title: r.title }");
  columns(project, "'a' AS title, 0 AS views");
  await confirmed(project, ["run"]);
  project.sent();

  columns(project, "if(id = 2, 'b', 'a') AS title, 1 AS views");
  const asked = (await project.run([], 5)).problem("LARGE_REPROCESS");
  expect(asked.message).toContain("5 rows changed only in columns that the code has never read");
  expect(asked.hint).toStartWith('Add `watch: ["title"]` to assets/t.ts');
  expect((await project.run(["--dry-run"])).problem("UNREAD_COLUMNS_CHANGED").details.rows).toBe(5);

  project.edit("assets/t.ts", "confirmAbove: 3", 'confirmAbove: 3, watch: ["Title"]');
  expect((await project.run()).codes).toEqual([]);
  expect(project.sent()).toEqual([2]);
  expect((await project.statusOf("t")).stale).toBe(false);
});

test("a widened, restored or rekeyed input, and another time zone, bring no watched row", async () => {
  const project = new SpendingProject(0);
  project.each('watch: ["score", "at", "note"]', "{ id: r.id, score: r.score }");
  const rest = "TIMESTAMPTZ '2026-01-01 00:00:00Z' AS at, nullif(id, 1)::VARCHAR AS note";
  columns(project, `id::INTEGER AS score, ${rest}`);
  await project.run();
  project.sent();
  for (const score of ["id::DOUBLE AS score", "id::DECIMAL(9, 3) AS score, 1 AS more", "id AS score"]) {
    columns(project, `${score}, ${rest}`);
    project.write("croft.json", JSON.stringify({ timezone: score.includes("more") ? "Asia/Tokyo" : "UTC" }));
    await project.run();
  }
  project.edit("assets/items.sql", "key: id", "key: id, score");
  await project.run();
  await confirmed(project, ["delete", "items"]);
  await project.run();
  expect(project.sent()).toEqual([]);

  project.edit("assets/items.sql", "nullif(id, 1)", "nullif(id, 4)");
  await project.run();
  expect(project.sent()).toEqual([1, 4]);
});

test("the code sees only the key and the watched columns, in a loop as well", async () => {
  const project = new SpendingProject(0);
  const loop = (body) =>
    project.define(
      `watch: ["title"], async *rows({ newRows }) { for await (const r of newRows("items")) yield ${body}; }`,
    );
  columns(project, "'a' AS title, 0 AS views");
  loop("{ id: r.id, views: r.views }");
  expect((await project.run([], 1)).problem("UNKNOWN_INPUT_COLUMN").hint).toStartWith('Add "views" to `watch`');
  loop("{ ...r }");
  await project.run();
  expect(Object.keys(await project.types("t"))).toEqual(["id", "title"]);
  columns(project, "if(id = 5, NULL, 'a') AS title, 1 AS views");
  expect((await project.run()).step("t").rows).toMatchObject({ in: 1, updated: 1 });

  project.edit("assets/t.ts", '["title"]', '["titel"]');
  expect((await project.croft(["validate"], 2)).problem("UNKNOWN_INPUT_COLUMN")).toMatchObject({
    line: 2,
    hint: expect.stringContaining("`title`"),
  });
});

test("`watch` on a table that remembers no rows goes by the input's change log", async () => {
  const project = new SpendingProject(0);
  project.define("each: (r) => ({ id: r.id, title: r.title })");
  columns(project, "'a' AS title, 0 AS views");
  await project.run();
  project.edit("assets/t.ts", "each:", 'watch: ["title"], each:');
  for (const [views, changed] of [
    [1, 3],
    [2, 0],
  ]) {
    columns(project, `if(id < 3, 'b', 'a') AS title, ${views} AS views`);
    expect((await project.run()).step("t").rows.in).toBe(changed);
  }
});

test("`refresh` does a row again when its output is that old, also with nobody there", async () => {
  const project = new SpendingProject(2, 'refresh: "7 days"');
  await project.run([], 0, on("01T09"));
  project.sql("items", "-- key: id\nSELECT id, id AS v FROM range(1, 3) AS r(id)");
  await project.run([], 0, on("03T09"));
  expect(project.sent()).toEqual([0, 1, 2]);
  for (const [day, ids] of [
    ["08T08", []],
    ["08T09", [1]],
    ["09T09", []],
    ["10T09", [2]],
  ]) {
    const { built } = await project.run(["--due"], 0, on(day));
    expect([project.sent(), built.length], day).toEqual([ids, ids.length]);
  }
});

test("only checkpoint() moves the position of a loop that calls it", async () => {
  const project = new SpendingProject(1500);
  // Row 0 waits in a batch while later ones are yielded, which counting would take for done.
  project.define(`async *rows(ctx) {
    const held = [];
    for await (const { id } of ctx.newRows("items")) {
      if (id === Number(await Bun.file("stop").text())) throw new Error("stop");
      if (id % 700 === 0) held.push({ id }); else yield [{ id }, { id: -id }];
      if (id % 700 === 699) { yield held.splice(0); await ctx.checkpoint(); }
    }
    yield held;
  }`);
  const rowsIn = [];
  for (const stop of [600, 1300, -1]) {
    project.write("stop", String(stop));
    rowsIn.push((await project.run([], stop < 0 ? 0 : 1)).step("t").rows.in);
  }
  expect(rowsIn).toEqual([601, 1301, 800]);
  expect(await project.value("SELECT count(*) FROM t WHERE id >= 0")).toBe(1500);
});

test("`watch` that is added after a preview keeps its answers, but for a row that changed", async () => {
  const project = new SpendingProject(0, "");
  const load = (v) => project.sql("items", `-- key: id\nSELECT id, ${v} AS v, 'x' AS other FROM range(3) AS r(id)`);
  load("id");
  await project.run(["items"]);
  await project.croft(["preview", "t"]);
  expect(project.sent()).toEqual([0, 1, 2]);
  project.each('watch: ["v"]');
  load("least(id, 1)");
  await project.run();
  expect(project.sent()).toEqual([2]);
});

test("`watch` on a transform that is not incremental is one error", async () => {
  const project = new SpendingProject(1);
  project.transform("t", 'inputs: ["items"], watch: ["v"], async *rows() {}');
  expect((await project.croft(["validate"], 2)).codes).toEqual(["ASSET_INVALID"]);
});
