// Checkpoints and reconciling, for ingests from code.
import { expect, test } from "bun:test";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { confirmed } from "./paid_project.ts";

useHarness();

const at = (time) => ({ env: { CROFT_NOW: `2026-03-${time}Z` } });
const day = (n) => `2025-01-${String(n).padStart(2, "0")}T00:00:00Z`;

/** An API with pages of two rows, and an ingest with a checkpoint after each. `refuses` sees each page's number. */
function paged(options = "") {
  const project = new Project();
  const source = { rows: [6, 5, 4, 3, 2, 1].map((id) => ({ id, at: day(id) })), refuses: () => false };
  const api = mockApi(async ({ query }) => {
    const page = Number(query.page);
    if (await source.refuses(page)) return new Response("no", { status: 400 });
    return source.rows.filter((row) => row.at >= (query.since ?? "")).slice(2 * page, 2 * page + 2);
  });
  project.ingest(
    "t",
    `key: "id", incremental: { field: "at", lookback: "0s" }, ${options}
    async *rows({ http, since, resume, checkpoint }) {
      for (let page = resume?.page ?? 0; ; page++) {
        const rows = (await http.get("${api.url}", { query: { page, since } })).json();
        if (!rows.length) return;
        yield rows;
        await checkpoint({ page: page + 1 });
      }
    }`,
  );
  /** The requests since the last call, each as its page and `since`. */
  const asked = () => api.requests.splice(0).map(({ query }) => [query.page, query.since].join(" ").trim());
  const cursor = async () => (await project.croft(["describe", "t"])).data.cursor.value;
  return { project, source, asked, cursor };
}

test("a fetch resumes at its checkpoint with the same `since`, and only its end moves the cursor", async () => {
  const { project, source, asked, cursor } = paged('checks: ["min_rows(6)"],');
  project.sql("total", "SELECT count(*) AS n FROM t");
  source.refuses = (page) => page === 2;
  const failed = await project.run([], 1);
  expect(failed.problem("HTTP_ERROR").effect).toBe(
    "Checkpoints have committed 4 rows, and the next run resumes after them.",
  );
  expect([failed.step("total").status, await cursor(), asked()]).toEqual(["skipped", null, ["0", "1", "2"]]);
  expect((await project.croft(["status"])).data.assets[0].staleReasons).toEqual(["its last fetch stopped part-way"]);

  source.refuses = () => false;
  await project.croft(["preview", "t"]);
  expect(asked()).toEqual(["2", "3"]);
  project.edit("assets/t.ts", "!rows.length", "rows.length === 0");
  expect((await project.run()).step("t").rows).toMatchObject({ in: 2, total: 6 });
  expect([await cursor(), asked()]).toEqual([day(6), ["2", "3"]]);

  // Newest first: a cursor that moved at the checkpoint would pass over the second page.
  source.rows.unshift(...[9, 8, 7].map((id) => ({ id, at: day(id) })));
  const held = gate();
  source.refuses = (page) => page === 1 && held.opened;
  const running = project.start(["run"]);
  await until(() => asked().includes(`1 ${day(6)}`));
  running.kill("SIGKILL");
  await running.done;
  held.open();
  expect(await cursor()).toBe(day(6));
  await project.run();
  expect([await cursor(), asked(), await project.value("FROM total")]).toEqual([
    day(9),
    [`1 ${day(6)}`, `2 ${day(6)}`],
    9,
  ]);
  expect((await project.croft(["status", "--check"])).data.healthy).toBe(true);
});

test("--from and --rebuild start a fetch of their own, which a plain run resumes", async () => {
  const { project, source, asked, cursor } = paged();
  await project.run();
  source.refuses = (page) => page === 1;
  await project.run(["--from", "2025-01-01"], 1);
  await project.run(["--from", "2025-01-02"], 1);
  expect(asked().slice(-2)).toEqual([`0 ${day(2)}`, `1 ${day(2)}`]);
  source.refuses = () => false;
  await project.run();
  expect(asked()[0]).toBe(`1 ${day(2)}`);

  source.rows.pop();
  source.refuses = (page) => page === 1;
  await project.croft(["confirm", (await project.run(["t", "--rebuild"], 5)).token], 1);
  source.refuses = () => false;
  expect((await project.run()).step("t").rows).toMatchObject({ in: 3, total: 5 });
  expect([await cursor(), (await project.croft(["restore"])).data.trash.length]).toEqual([day(6), 1]);
});

test("an edit between two attempts is fetched, and so is a row that slips behind a checkpoint", async () => {
  const { project, source, cursor } = paged();
  source.rows.reverse();
  source.refuses = (page) => page === 1;
  await project.run([], 1);
  source.refuses = () => false;
  source.rows.push({ ...source.rows.shift(), at: new Date().toISOString() });
  await project.run();
  expect([await cursor(), await project.value("SELECT count(*) FROM t")]).toEqual([day(6), 5]);
  expect((await project.run()).step("t")).toMatchObject({
    reason: expect.stringContaining("pages shifted"),
    rows: { total: 6 },
  });
  expect((await project.run()).step("t").reason).not.toContain("shifted");
});

test("checkpoint() refuses what would lose rows, and gives its state back exactly", async () => {
  const project = new Project();
  const merges = 'key: "id", write: "merge",';
  project.ingest("replaces", 'key: "id", async *rows(c) { yield { id: 1 }; await c.checkpoint(1); }');
  project.ingest("returns", `${merges} async rows(c) { await c.checkpoint(1); return [{ id: 1 }]; }`);
  project.ingest("unawaited", `${merges} async *rows(c) { await c.checkpoint({ next: Promise.resolve(1) }); }`);
  project.ingest(
    "exact",
    `${merges} async *rows(c) {
    if (c.resume) return yield { id: c.resume[0], text: c.resume[1] };
    await c.checkpoint([2n ** 63n - 1n, "\\0é"]); fail("STOP", "stop"); }`,
  );
  const { problems } = await project.run([], 1);
  expect(Object.fromEntries(problems.map(({ asset, code }) => [asset, code]))).toEqual({
    replaces: "ASSET_INVALID",
    returns: "ASSET_INVALID",
    unawaited: "UNSERIALIZABLE_VALUE",
    exact: "STOP",
  });
  await project.run(["exact"]);
  expect(await project.rows("SELECT id, text FROM exact")).toEqual([["9223372036854775807", "\0é"]]);
});

test("a schedule reconciles once in the time given, tells what the cursor missed, and has no checkpoints", async () => {
  const { project, source, asked } = paged('reconcile: "1 day", schedule: "hourly",');
  await project.run([], 0, at("01T09:00:20"));
  source.rows = [{ id: 7, at: day(7) }, { id: 0, at: day(1) }, ...source.rows.slice(0, 4)];
  source.rows[3].note = "edited in silence";
  asked();
  expect((await project.run(["--due"], 0, at("02T08:00:00"))).codes).toEqual([]);
  expect(asked()[0]).toBe(`0 ${day(6)}`);

  source.rows.push({ id: 8, at: day(8) });
  source.refuses = (page) => page === 2;
  await project.run(["--due"], 1, at("02T09:00:05"));
  expect([asked(), await project.value("SELECT count(*) FROM t")]).toEqual([["0", "1", "2"], 7]);
  source.refuses = () => false;
  const run = await project.run(["--due"], 0, at("02T10:00:00"));
  expect(run.problem("DRIFT_FOUND")).toMatchObject({
    severity: "warning",
    details: { missed: 1, changed: 1, deleted: 2 },
  });
  expect([run.counts("t"), asked()[0]]).toEqual([[2, 1, 2], "0"]);
  await project.run(["--due"], 0, at("02T11:00:00"));
  expect(asked()[0]).toBe(`0 ${day(8)}`);
  expect((await project.run(["--due"], 0, at("03T10:00:00"))).codes).toEqual([]);
  expect(asked()[0]).toBe("0");
});

test("reconciling stops at the shrink guard, and --reconcile is for merging ingests alone", async () => {
  const { project, source, asked } = paged();
  project.records("notes", [{ id: 1 }]);
  await project.run();
  source.rows.length = 2;
  expect((await project.run(["--reconcile"], 1)).problem("SHRINK_GUARD").hint).toContain(
    "t --reconcile --allow-shrink",
  );
  expect((await project.run()).step("t").rows.total).toBe(6);
  asked();
  expect((await confirmed(project, ["run", "t", "--reconcile", "--allow-shrink"])).counts("t")).toEqual([0, 0, 4]);
  expect(asked()).toEqual(["0", "1"]);
  for (const flags of [["notes"], ["--from", "-1d"], ["t", "--rebuild"], ["--due"]])
    expect((await project.run([...flags, "--reconcile"], 2)).codes).toEqual(["USAGE_ERROR"]);
});
