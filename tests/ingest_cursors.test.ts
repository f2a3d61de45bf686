// Cursors against a source that changes while it is read, or whose times lie in the future.
import { expect, test } from "bun:test";
import { feeds, KEYED, keyed, mapValues, stamped } from "./feeds.ts";
import { mockApi, Project, until, useHarness } from "./harness.ts";
import { changeElsewhere, openElsewhere } from "./other_program.ts";

useHarness();

const HOUR_MS = 3_600_000;
const inHours = (hours) => new Date(Date.now() + hours * HOUR_MS).toISOString();
const pinned = (type, format) => `${KEYED}, columns: { at: { type: "${type}", format: "${format}" } }`;
const withCode = (result, code) => result.problems.filter((problem) => problem.code === code);

/** For each kind of time: the options, a value that has passed, one far ahead, and `since` for the former. */
const KINDS = {
  zoned: [KEYED, "2025-01-01T00:00:00+02:00", "2205-01-01T00:00:00+02:00", "2024-12-31T23:59:59+02:00"],
  local: [KEYED, "2025-03-30 02:30:00", "2205-01-01 00:00:00", "2025-03-30 02:29:59"],
  spaced: [KEYED, "2025-01-01 01:10:00 -0500 EST", "2205-01-01 01:10:00 -0500 EST", "2025-01-01 01:09:59 -0500 EST"],
  days: [KEYED, "2025-01-01", "9999-12-31", "2025-01-01"],
  seconds: [keyed('unit: "s"'), 1700000000, 1700000000000, 1699999999],
  millis: [keyed('unit: "ms"'), "1700000000000", "7700000000000", "1699999999000"],
  german: [pinned("TIMESTAMP", "%d.%m.%Y %H:%M"), "31.01.2025 10:00", "01.01.2205 10:00", "31.01.2025 09:59"],
  mail: [
    pinned("TIMESTAMPTZ", "%d %b %Y %H:%M:%S %z"),
    "01 Jan 2025 12:00:00 -0500",
    "01 Jan 2205 12:00:00 -0500",
    "01 Jan 2025 11:59:59 -0500",
  ],
};
const kindFeeds = () =>
  feeds(
    mapValues(KINDS, ([options]) => options),
    { timezone: "Europe/Berlin" },
  );
const PAST_AND_FUTURE = mapValues(KINDS, ([, past, future]) => stamped([past, future]));
const SINCE_PAST = mapValues(KINDS, (kind) => kind[3]);

/** Sets cursors in the warehouse, as a release that follows any value leaves them. */
const saveCursors = (project, cursors) =>
  changeElsewhere(
    project,
    Object.entries(cursors)
      .map(([name, text]) => {
        const patch = JSON.stringify({ source: { cursor: { text: String(text) } } });
        return `UPDATE _croft.tables SET state = json_merge_patch(state, '${patch}') WHERE name = '${name}';`;
      })
      .join(" "),
  );

test("a row dated in the future loads with a warning, and does not move the cursor", async () => {
  const feed = kindFeeds();
  const first = await feed.load(PAST_AND_FUTURE);
  const warnings = withCode(first, "CURSOR_AHEAD");
  expect(warnings.map(({ asset }) => asset).sort()).toEqual(Object.keys(KINDS).sort());
  for (const { asset, message } of warnings) expect(message).toContain(`${KINDS[asset][2]} (id = 1)`);
  expect(first.counts("zoned")).toEqual([2, 0, 0]);
  expect((await feed.load({})).codes).toEqual([]);
  expect(feed.since).toEqual(SINCE_PAST);
});

test("a saved cursor that lies in the future goes back to the last time that had passed", async () => {
  const feed = kindFeeds();
  await feed.load(PAST_AND_FUTURE);
  await saveCursors(
    feed.project,
    mapValues(KINDS, (kind) => kind[2]),
  );
  await feed.project.croft(["preview", "zoned"]);
  expect(feed.since.zoned).toBe(SINCE_PAST.zoned);

  const healed = await feed.load({});
  expect(feed.since).toEqual(SINCE_PAST);
  expect(withCode(healed, "CURSOR_AHEAD").length).toBe(Object.keys(KINDS).length);
  expect((await feed.load({})).codes).toEqual([]);
  expect(feed.since).toEqual(SINCE_PAST);
});

test("a saved cursor heals once the clock has passed it, and to no row that came while it was ahead", async () => {
  const feed = feeds({ passed: KEYED, backfilled: KEYED, all_ahead: KEYED });
  const [past, future] = ["2025-01-01T00:00:01Z", "2205-01-01T00:00:00Z"];
  await feed.load({ passed: stamped([past]), backfilled: stamped([past, future]), all_ahead: stamped([future]) });
  await feed.load({ backfilled: [{ id: 2, at: inHours(0) }] });
  const soon = inHours(1 / 3600).replace(/\.\d+/, "");
  await saveCursors(feed.project, { passed: soon, backfilled: future, all_ahead: future });
  await until(() => Date.now() > Date.parse(soon));
  await feed.load({});
  expect(feed.since).toEqual({ passed: "2025-01-01T00:00:00Z", backfilled: "2025-01-01T00:00:00Z" });
});

test("a time may be a day ahead if it has no zone, and a counter any way", async () => {
  const exact = keyed('lookback: "0s"');
  const instants = `${exact}, columns: { at: "TIMESTAMPTZ" }`;
  const feed = feeds({ zoned: exact, local: exact, instants, days: exact, counter: exact });
  const times = [inHours(-1), inHours(20), inHours(30)];
  const local = times.map((time) => time.slice(0, 19));
  // The second day begins over 24 hours from now, even if midnight passes meanwhile.
  const days = [inHours(0), inHours(49)].map((time) => time.slice(0, 10));
  const served = { zoned: times.slice(0, 2), local, instants: local, days, counter: [1, 7e12] };
  expect((await feed.load(mapValues(served, stamped))).codes).toEqual([]);
  await feed.load({});
  expect(feed.since).toEqual({ zoned: times[0], local: local[1], instants: local[1], days: days[0], counter: 7e12 });
});

test("an appending ingest follows a future row, and warns for as long as it is ahead", async () => {
  const feed = feeds({ log: 'incremental: "at", write: "append"' });
  expect((await feed.load({ log: stamped(["2205-01-01T00:00:00Z"]) })).codes).toEqual(["CURSOR_AHEAD"]);
  expect((await feed.load({})).problem("CURSOR_AHEAD").hint).toContain("--rebuild");
  expect(feed.since).toEqual({ log: "2205-01-01T00:00:00Z" });
});

test("a row edited during a fetch does not move the cursor, also if a later run commits that fetch", async () => {
  const project = new Project();
  let holder = null;
  const api = mockApi(async () => {
    const n = api.requests.length;
    const rows = stamped([`2025-01-0${n}T00:00:00Z`, new Date().toISOString()]);
    if (n === 2) holder = await openElsewhere(project, "read_write");
    return rows;
  });
  const rows = `rows: async ({ http, since }) => (await http.get("${api.url}", { query: { since } })).json()`;
  project.ingest("busy", `${keyed('lookback: "0s"')}, ${rows}`);
  expect((await project.run()).codes).toEqual([]);
  await project.run(["--no-wait"], 4);
  await holder.close();
  await project.run();
  await project.run();
  expect(api.requests.map(({ query }) => query.since)).toEqual([
    undefined,
    "2025-01-01T00:00:00Z",
    "2025-01-02T00:00:00Z",
  ]);
});

test("a run says so when every row is too new to move the cursor", async () => {
  const feed = feeds({ stamps: KEYED });
  const reasonFor = async (ats) => (await feed.load({ stamps: stamped(ats) })).data.steps[0].reason;
  expect(await reasonFor([inHours(1)])).toContain("the cursor stays, as every new `at` is later than the start");
  expect(await reasonFor([inHours(1), inHours(-1)])).not.toContain("stays");
});

test("a row that shifts off its page comes with the next run", async () => {
  const project = new Project();
  const rows = stamped([1, 2, 3, 4, 5, 6].map((day) => `2025-01-0${day}T00:00:00Z`));
  const api = mockApi(({ query }) => {
    const newer = rows.filter(({ at }) => at > (query.since ?? "")).sort((a, b) => a.at.localeCompare(b.at));
    const page = structuredClone(newer.slice(Number(query.skip)).slice(0, 3));
    if (api.requests.length === 1) rows[1].at = "2025-02-01T00:00:00Z";
    return page;
  });
  project.ingest(
    "paged",
    `${KEYED}, async *rows({ http, since }) {
      for (let skip = 0; skip < 9; skip += 3) yield (await http.get("${api.url}", { query: { since, skip } })).json();
    }`,
  );
  const first = await project.run();
  expect([first.codes, first.counts("paged")]).toEqual([[], [5, 0, 0]]);
  expect((await project.plain(["describe", "paged"])).stdout).toContain("looks back to 2025-01-02T00:00:00Z");
  expect((await project.run()).counts("paged")).toEqual([1, 0, 0]);
  await project.run();
  const since = api.requests.filter(({ query }) => query.skip === "0").map(({ query }) => query.since);
  expect(since).toEqual([undefined, "2025-01-01T23:59:59Z", "2025-01-31T23:59:59Z"]);
});

test("a run looks back once for each shift, and only a fetch from there settles it", async () => {
  const feed = feeds({ versions: KEYED });
  const sinceFor = async (ats, args = []) => {
    await feed.load({ versions: ats.map((at) => ({ id: 1, at })) }, ["versions", ...args]);
    return feed.since.versions;
  };
  await sinceFor([9, 2]);
  expect(await sinceFor([10, 20, 30])).toBe(9);
  await feed.project.croft(["preview", "versions"]);
  expect(await sinceFor([25, 30], ["--from", "25"])).toBe(25);
  expect(await sinceFor([10, 20, 30, 40])).toBe(10);
  expect(await sinceFor([30, 40])).toBe(30);
  expect(await sinceFor([])).toBe(40);
});
