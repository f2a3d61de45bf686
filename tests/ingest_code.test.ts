// Ingests from code: write modes, cursors, the shrink guard and previews.
import { expect, test } from "bun:test";
import { feeds, KEYED, keyed, mapValues, stamped } from "./feeds.ts";
import { mockApi, Project, useHarness } from "./harness.ts";
import { openElsewhere } from "./other_program.ts";

useHarness();

const codesByAsset = (result) => Object.fromEntries(result.problems.map((problem) => [problem.asset, problem.code]));
const ids = (count) => Array.from({ length: count }, (_, id) => ({ id }));
const GERMAN = `${KEYED}, columns: { at: { type: "TIMESTAMP", format: "%d.%m.%Y %H:%M:%S" } }`;
const MAIL = `${KEYED}, columns: { at: { type: "TIMESTAMPTZ", format: "%a, %d %b %Y %H:%M:%S %z" } }`;

test("since is the largest cursor less the lookback, spelt as the source spells it", async () => {
  const cases = {
    offsets: [KEYED, ["2025-06-01T10:00:00+02:00", "2025-06-01T05:00:00-04:00"], "2025-06-01T04:59:59-04:00"],
    spaced: [KEYED, ["2024-11-03 01:10:00 -0500", "2024-11-03 01:50:00 -0400"], "2024-11-03 01:09:59 -0500"],
    fraction: [KEYED, ["2025-01-01T00:00:00.250000Z"], "2024-12-31T23:59:59.250000Z"],
    no_offset: [keyed('lookback: "1h"'), ["2025-03-30 03:10:00"], "2025-03-30 02:10:00"],
    no_lookback: [keyed('lookback: "0s"'), ["2025-01-01T00:00:00Z"], "2025-01-01T00:00:00Z"],
    appended: ['incremental: "at", write: "append"', ["2025-01-01T00:00:00Z"], "2025-01-01T00:00:00Z"],
    days: [KEYED, ["2025-02-28", "2025-03-01"], "2025-03-01"],
    days_back: [keyed('lookback: "2 days"'), ["2024-03-01"], "2024-02-28"],
    counter: [KEYED, [9, 10, null], 10],
    digits: [KEYED, ["9", "10"], "10"],
    seconds: [keyed('unit: "s"'), [1700000000], 1699999999],
    millis: [keyed('unit: "ms", lookback: "1m"'), [1700000000123], 1699999940123],
    quoted_epoch: [keyed('unit: "s"'), ["1700000000.000200"], "1699999999.000200"],
    sortable_ids: [KEYED, ["01HZX3", "01HZY0", "01HAAA"], "01HZY0"],
    slugs: [KEYED, ["decision-1", "market-2"], "market-2"],
    mail: [MAIL, ["Mon, 01 Jan 2024 00:00:00 -0500"], "Sun, 31 Dec 2023 23:59:59 -0500"],
    pinned: [GERMAN, ["31.01.2025 10:00:00", "01.02.2025 00:00:00"], "31.01.2025 23:59:59"],
  };
  const feed = feeds({ ...mapValues(cases, (c) => c[0]), huge: KEYED }, { timezone: "Europe/Berlin" });
  const expected = { ...mapValues(cases, (c) => c[2]), huge: "9007199254740993n" };

  await feed.load({ ...mapValues(cases, (c) => stamped(c[1])), huge: '[{"id": 1, "at": 9007199254740993}]' });
  expect(Object.values(feed.since).filter((since) => since !== undefined)).toEqual([]);

  // Older rows are merged, and move nothing back.
  const older = { offsets: [{ id: 0, at: "2025-06-01T09:00:00+05:00" }], digits: [{ id: 5, at: "2" }] };
  const second = await feed.load(older);
  expect(feed.since).toEqual(expected);
  expect([second.counts("offsets"), second.counts("digits"), second.counts("days")]).toEqual([
    [0, 1, 0],
    [1, 0, 0],
    [0, 0, 0],
  ]);
  await feed.load({});
  expect(feed.since).toEqual(expected);

  const timed = ["offsets", "no_offset", "days", "millis", "quoted_epoch", "mail", "pinned"];
  await feed.load({}, [...timed, "--from", "2024-01-15"]);
  expect(feed.since).toEqual({
    offsets: "2024-01-14T19:00:00-04:00",
    no_offset: "2024-01-15 00:00:00",
    days: "2024-01-15",
    millis: Date.parse("2024-01-14T23:00:00Z"),
    quoted_epoch: "1705273200",
    mail: "Sun, 14 Jan 2024 18:00:00 -0500",
    pinned: "15.01.2024 00:00:00",
  });

  // The source changes its spelling, and the pin follows.
  feed.project.edit("assets/pinned.ts", "%d.%m.%Y", "%Y/%m/%d");
  await feed.load({ pinned: stamped(["2025/03/01 12:00:00"]) }, ["pinned"]);
  await feed.load({}, ["pinned"]);
  expect(feed.since).toEqual({ pinned: "2025/03/01 11:59:59" });

  const described = await feed.project.plain(["describe", "offsets"]);
  expect(described.stdout).toContain("2025-06-01T05:00:00-04:00");
});

test("--from never skips rows, and says where it cannot apply", async () => {
  const options = { times: KEYED, counter: KEYED, log: 'incremental: "at", write: "append"', whole: 'key: "id"' };
  const feed = feeds(options);
  const times = stamped(["2020-01-01T00:00:00Z"]);
  await feed.load({ times, counter: stamped([50]), log: times, whole: times });

  const recent = new Date().toISOString();
  const result = await feed.load({ times: [{ id: 1, at: recent }] }, ["*", "--from", "-2d"], 2);
  expect(codesByAsset(result)).toEqual({ counter: "USAGE_ERROR", log: "USAGE_ERROR", whole: "USAGE_ERROR" });
  expect(Math.abs(Date.parse(recent) - Date.parse(feed.since.times) - 2 * 86_400_000)).toBeLessThan(120_000);
  expect(result.counts("times")).toEqual([1, 0, 0]);

  await feed.load({}, ["counter", "--from", "7"]);
  expect(feed.since).toEqual({ counter: 7 });
  expect((await feed.load({}, ["times", "--from", "2025-02-30"], 2)).problem("USAGE_ERROR").hint).toContain("-90d");
  await feed.load({}, ["times"]);
  expect(feed.since).toEqual({ times: "2019-12-31T23:59:59Z" });
});

test("a cursor that has no order is refused at once", async () => {
  const cases = {
    misspelt: ['key: "id", incremental: "updatedat"', [{ id: 1, updated_at: 1 }]],
    odd_time: [KEYED, stamped(["2025-01-01T00:00:00Z", "never"])],
    odd_number: [KEYED, stamped(["12", "unknown"])],
    day_first: [KEYED, stamped(["31/01/2025"])],
    spelt_month: [KEYED, stamped(["Fri, 31 Jan 2025 10:00:00 GMT"])],
    objects: [KEYED, stamped([{ seconds: 1 }])],
    no_unit: [keyed('lookback: "1h"'), stamped([1700000000])],
    gap_in_log: ['incremental: "at", write: "append"', stamped([1, null])],
  };
  const feed = feeds(mapValues(cases, (c) => c[0]));
  const result = await feed.load(
    mapValues(cases, (c) => c[1]),
    [],
    1,
  );
  const errors = result.problems.filter((problem) => problem.severity === "error");
  expect(codesByAsset({ problems: errors })).toEqual(mapValues(cases, () => "CURSOR_INVALID"));
  expect(errors.find((problem) => problem.asset === "misspelt").hint).toContain("updated_at");
  expect(errors.find((problem) => problem.asset === "no_unit").hint).toContain("unit");
});

test("replace, merge and append", async () => {
  const feed = feeds({ replaced: 'key: "id"', merged: KEYED, appended: 'incremental: "at", write: "append"' });
  const toAll = (rows) => ({ replaced: rows, merged: rows, appended: rows });
  const table = (name) => `SELECT '${name}', id, v, note FROM ${name}`;
  const contents = () =>
    feed.project.rows(`${["replaced", "merged", "appended"].map(table).join(" UNION ALL ")} ORDER BY ALL`);

  await feed.load(
    toAll([
      { id: 1, at: 5, v: "high", note: "a" },
      { id: 1, at: 4, v: "low", note: "b" },
      { id: 2, at: 4, v: "early", note: "c" },
      { id: 2, at: 4, v: "late", note: "d" },
    ]),
  );
  await feed.load(toAll([{ id: 1, at: 6, v: "new" }]));
  expect(await contents()).toEqual([
    ["appended", 1, "high", "a"],
    ["appended", 1, "low", "b"],
    ["appended", 1, "new", null],
    ["appended", 2, "early", "c"],
    ["appended", 2, "late", "d"],
    ["merged", 1, "new", "a"],
    ["merged", 2, "late", "d"],
    ["replaced", 1, "new", null],
  ]);

  const refused = await feed.load({ merged: [{ id: 3, at: 9 }, { at: 9 }] }, ["merged"], 1);
  expect(refused.problem("KEY_NULL").message).toContain("id");

  feed.project.edit("assets/replaced.ts", 'key: "id"', 'key: "v"');
  feed.project.edit("assets/merged.ts", 'incremental: "at"', 'incremental: "id"');
  feed.project.edit("assets/appended.ts", 'incremental: "at", write: "append"', 'description: "all"');
  const changed = await feed.load({}, [], 2);
  expect(codesByAsset(changed)).toEqual(mapValues(toAll(), () => "INGEST_CONFIG_CHANGED"));
  expect(feed.since).toEqual({});

  const asked = await feed.load({ merged: [{ id: 8, at: 1 }] }, ["merged", "--rebuild"], 5);
  expect([asked.envelope.confirmation.impact, feed.since]).toMatchObject([{ action: "rebuild", rows: 2 }, {}]);
  await feed.project.croft(["confirm", asked.token]);
  expect(feed.since).toStrictEqual({ merged: undefined });
  expect(await feed.project.rows("SELECT id FROM merged")).toEqual([[8]]);
});

test("rows() may be any kind of function, and reads its own table from the first run on", async () => {
  const project = new Project();
  project.ingest("plain", "*rows() { yield { n: 1 }; yield [{ n: 2 }, { n: 3 }]; yield []; }");
  project.ingest("returned", "async rows() { return [{ n: 1 }, { n: 2 }]; }");
  project.ingest(
    "many",
    'key: "n", *rows() { for (let n = 0; n < 50_001; n++) yield { n, x: n < 50_000 ? n : 0.5 }; }',
  );
  project.ingest("nothing", "async *rows() {}");
  project.ingest(
    "own",
    `key: "n", incremental: "n", async *rows({ query }) {
      const [{ top, count }] = await query("SELECT max(o.n) AS top, count(count) AS count FROM own o WHERE kind = $1 AND n > 0", "x");
      yield { n: (top ?? 0) + 1, kind: "x", count };
    }`,
  );
  // Its first fetch is empty, so the second one too finds none of these columns.
  project.ingest(
    "typed",
    `key: "n", async *rows({ query }) {
      const [{ day, count }] = await query(\`SELECT max(seen) - INTERVAL 1 DAY AS day, count(*) AS count FROM typed
        WHERE author.login = 'x' HAVING strftime(min(born), '%Y') IS NULL\`);
      if (day !== null || count !== 0) yield { n: 1 };
    }`,
  );
  const first = await project.run();
  const totals = ["plain", "returned", "many", "nothing"].map((name) => first.step(name).rows.total);
  expect(totals).toEqual([3, 2, 50_001, 0]);
  expect((await project.run(["own", "typed"])).step("typed").rows.total).toBe(0);
  expect(await project.rows("SELECT n, count FROM own ORDER BY n")).toEqual([
    [1, 0],
    [2, 1],
  ]);
  await project.croft(["confirm", (await project.run(["own", "--rebuild"], 5)).token]);
  expect(await project.rows("SELECT n, count FROM own")).toEqual([[1, 0]]);

  project.ingest("nosy", 'rows: ({ query }) => query("FROM plain")');
  project.ingest("stops", 'async *rows() { yield { n: 1 }; fail("QUOTA_USED", "come back tomorrow"); }');
  project.ingest("returns", "async *rows() { yield { n: 1 }; return [{ n: 2 }]; }");
  const failed = await project.run(["nosy", "stops", "returns"], 1);
  expect(codesByAsset(failed)).toEqual({ nosy: "UNDECLARED_INPUT", stops: "QUOTA_USED", returns: "ROW_NOT_OBJECT" });
  expect(failed.problem("QUOTA_USED").message).toBe("come back tomorrow");
});

test("a fetch that fails half-way moves neither table nor cursor", async () => {
  const project = new Project();
  const pages = [[{ id: 1, at: 1 }], []];
  const api = mockApi(({ query }) => pages[query.page] ?? new Response("gone", { status: 404 }));
  project.ingest(
    "paged",
    `${KEYED}, async *rows({ http, since }) {
      for (const page of [0, 1]) yield (await http.get("${api.url}", { query: { page, since } })).json();
    }`,
  );
  await project.run();
  pages.splice(0, 2, [{ id: 2, at: 2 }]);
  expect((await project.run([], 1)).problem("HTTP_ERROR").effect).toContain("cursor");
  pages.push([]);
  expect((await project.run()).counts("paged")).toEqual([1, 0, 0]);
  expect(api.requests.at(-1).query.since).toBe("1");
});

test("a shrink is refused, then asked about, and confirmed without fetching again", async () => {
  const feed = feeds({ stock: 'key: "id"' });
  const { project } = feed;
  await feed.load({ stock: ids(20) });
  expect((await feed.load({ stock: ids(10) }, ["stock", "--allow-shrink"])).counts("stock")).toEqual([0, 0, 10]);
  expect((await feed.load({ stock: ids(4) }, [], 1)).problem("SHRINK_GUARD").message).toContain("10 rows to 4");

  // Only a confirmation takes up the fetch that was asked about.
  await feed.load({ stock: [] }, ["stock", "--allow-shrink"], 5);
  expect((await feed.load({ stock: ids(10) }, ["stock", "--allow-shrink"])).counts("stock")).toEqual([0, 0, 0]);

  const asked = await feed.load({ stock: ids(4) }, ["stock", "--allow-shrink"], 5);
  expect(asked.envelope.confirmation.impact).toMatchObject({ asset: "stock", action: "shrink", rows: 6 });
  await feed.load({ stock: ids(4) }, [], 1); // a scheduled run comes between question and answer
  const requests = feed.api.requests.length;
  expect((await project.croft(["confirm", asked.token])).counts("stock")).toEqual([0, 0, 6]);
  expect([feed.api.requests.length, project.exists(".croft/kept/stock")]).toEqual([requests, false]);

  await project.croft(["confirm", (await project.croft(["restore", "stock"], 5)).token]);
  expect(await project.value("SELECT count(*) FROM stock")).toBe(10);
});

test("a preview stops the code, starts from the live cursor and moves nothing", async () => {
  const project = new Project();
  const api = mockApi(({ query }) => ids(4).map(({ id }) => ({ id: 4 * query.page + id, at: 4 * query.page + id })));
  project.ingest(
    "paged",
    `${KEYED}, async *rows({ http, since, preview }) {
      for (let page = 0; page < (preview ? 1000 : 1); page++)
        yield (await http.get("${api.url}", { query: { page, since } })).json();
    }`,
  );
  await project.run();
  const { data } = await project.croft(["preview", "paged", "--rows", "6"]);
  expect(data.assets[0]).toMatchObject({ rows: 6, partial: true, diff: { added: 2, removed: 0, unchanged: 4 } });
  await project.croft(["preview", "paged", "--rows", "1", "--rebuild"]);
  await project.run();
  expect(api.requests.map((request) => request.query.since)).toEqual([undefined, "3", "3", undefined, "3"]);
});

test("a preview meets the live table's columns and guards as a run would", async () => {
  const feed = feeds({ merged: KEYED, clashing: KEYED, emptied: 'key: "id"', rekeyed: KEYED });
  const first = [{ id: 1, at: 1, n: 5, note: "kept" }];
  await feed.load({ merged: first, clashing: first, emptied: first, rekeyed: first });
  feed.served = { merged: [{ id: 1, at: 1, n: 5 }], clashing: [{ id: 2, at: 2, n: "many" }], rekeyed: first };
  feed.project.edit("assets/rekeyed.ts", 'key: "id"', 'key: "n"');
  expect((await feed.project.croft(["preview", "emptied", "rekeyed", "--rebuild"])).codes).toEqual([]);
  const preview = await feed.project.croft(["preview", "merged", "clashing", "emptied", "rekeyed"], 1);
  expect(preview.problems.map(({ asset, severity, code }) => [asset, severity, code]).sort()).toEqual([
    ["clashing", "error", "TYPE_CONFLICT"],
    ["emptied", "warning", "SHRINK_GUARD"],
    ["merged", "warning", "COLUMN_STOPPED_ARRIVING"],
    ["rekeyed", "warning", "INGEST_CONFIG_CHANGED"],
  ]);
  expect(preview.data.assets.find(({ asset }) => asset === "merged").diff).toMatchObject({ changed: 0, unchanged: 1 });
  expect(await feed.project.rows("SELECT note FROM merged", "--preview")).toEqual([["kept"]]);
});

test("a fetch that finds the database held is loaded by the next run", async () => {
  const project = new Project();
  let holder = null;
  const api = mockApi(async () => {
    if (api.requests.length === 2) holder = await openElsewhere(project, "read_write");
    return { id: api.requests.length, at: api.requests.length };
  });
  project.ingest("slow", `${KEYED}, rows: async ({ http }) => (await http.get("${api.url}")).json()`);
  await project.run();
  expect((await project.run(["--no-wait"], 4)).problem("DB_HELD_BY_OTHER_PROGRAM").effect).toContain("kept");
  await holder.close();
  expect([(await project.run()).counts("slow"), api.requests.length]).toEqual([[1, 0, 0], 2]);
  expect([(await project.run()).step("slow").rows.total, api.requests.length]).toEqual([3, 3]);
});

test("allowShrink skips the question, getBytes gives the body, and `write` may say what a transform does", async () => {
  let count = 100;
  const api = mockApi(() => new Response(new Uint8Array(count).fill(255)));
  const project = new Project();
  const rows = `async *rows({ http }) { for (const [id, byte] of (await http.getBytes("${api.url}")).entries()) yield { id, byte } }`;
  project.ingest("bytes", `key: "id", allowShrink: true, ${rows}`);
  project.transform("copy", 'inputs: ["bytes"], write: "replace", async *rows({ rows }) { yield* rows("bytes") }');
  await project.run();
  count = 1;
  await project.run();
  expect(await project.rows("SELECT id, byte FROM copy")).toEqual([[0, 255]]);
  expect((await project.plain(["restore"])).stdout).toMatch(/bytes.*100/);
  project.edit("assets/copy.ts", '"replace"', '"append"');
  expect((await project.croft(["validate"], 2)).problem("ASSET_INVALID").message).toContain('always does a "replace"');
});
