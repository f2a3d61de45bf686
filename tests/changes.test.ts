// `changes`, `undo` and `delete --where`, and the bounds of the change log.
import { expect, test } from "bun:test";
import { feeds, KEYED } from "./feeds.ts";
import { mockApi, Project, useHarness } from "./harness.ts";
import { changeElsewhere } from "./other_program.ts";
import { confirmed } from "./paid_project.ts";

useHarness();

const contents = (project, table) =>
  project.value(`SELECT list_sort(list(r::VARCHAR)) FROM (SELECT * EXCLUDE (_loaded_at) FROM ${table}) AS r`);
const undo = (project, run) => confirmed(project, ["undo", run.data.runId]);
const csv = (count, value) => `id,v\n${Array.from({ length: count }, (_, id) => `${id},${value(id)}\n`).join("")}`;

/** `labels`, which pays for each row of `input`, and gives a row for each word of the answer. */
function labelled(project, input, more = "") {
  const api = mockApi(({ body }) =>
    body.v === "bad" ? new Response("no", { status: 400 }) : { words: `${body.v}`.split(" ") },
  );
  project.transform(
    "labels",
    `inputs: ["${input}"], key: ["id", "n"], incremental: true, ${more}
    each: async ({ id, v }, { http }) => (await http.post("${api.url}", { id, v })).json().words.map((word, n) => ({ id, n, word }))`,
  );
  return () =>
    api.requests
      .splice(0)
      .map(({ body }) => body.id)
      .toSorted();
}

test("a run leads to changes, which shows rows and columns, and leads to undo", async () => {
  const project = new Project();
  project.records(
    "s",
    [1, 2, 3].map((id) => ({ id, plan: "free", seats: 1 })),
  );
  project.sql("plans", "SELECT plan FROM s");
  const first = await project.run();
  project.records("s", [
    { id: 1, plan: "free", seats: 1 },
    { id: 2, plan: "\u001b[31m", seats: 1 },
    { id: 4, plan: null, seats: 9 },
  ]);
  const second = await project.run();
  expect(second.envelope.next.map(({ command }) => command)).toContain("croft changes s");
  await project.run();

  const _file = "files/s.ndjson";
  expect((await project.croft(["changes", "s"])).data).toMatchObject({
    runId: second.data.runId,
    added: 1,
    updated: 1,
    deleted: 1,
    columns: [{ name: "plan", changed: 1 }],
    rows: [
      { change: "updated", before: { id: 2, plan: "free" }, after: { id: 2, plan: "\u001b[31m", _file } },
      { change: "added", before: null, after: { id: 4, seats: 9 } },
      { change: "deleted", before: { id: 3 }, after: null },
    ],
  });
  const text = (await project.plain(["changes", "s"])).stdout;
  expect(text).toContain("free → \\x1b[31m");
  expect(text).toContain(`croft undo ${second.data.runId}`);

  const earlier = (await project.croft(["changes", "s", "--run", first.data.runId, "--limit", "2"])).data;
  expect([earlier.added, earlier.rows.map(({ after }) => after.plan)]).toEqual([3, ["free", "free"]]);
  const keyless = await project.croft(["changes", "plans"]);
  expect([keyless.data.deleted, keyless.data.undo, keyless.envelope.next[0].command]).toEqual([
    2,
    null,
    "croft changes s",
  ]);
  for (const args of [
    ["changes", "t"],
    ["changes", "s", "--run", "3"],
    ["changes", "s", "--run", "x"],
    ["undo", "3"],
    ["undo", "99"],
  ])
    expect((await project.croft(args, 2)).codes, `${args}`).toEqual(["USAGE_ERROR"]);
});

test("undo takes back later writes, a new column, a wider type and the cursor, and can itself be undone", async () => {
  const feed = feeds({ s: KEYED, events: 'incremental: "at", write: "append"' });
  const { project } = feed;
  const both = () => Promise.all(["s", "events"].map((table) => contents(project, table)));
  await feed.load({ s: [1, 2].map((id) => ({ id, at: 1, v: id })), events: [{ at: 1 }] });
  const good = await both();
  const [[stamp]] = await project.rows("SELECT _loaded_at FROM s WHERE id = 1");
  const bad = await feed.load({ s: [{ id: 2, at: 50, v: 2, junk: "x" }], events: [{ at: 50 }] });
  const worse = await feed.load({
    s: [
      { id: 2, at: 60, v: 0.5 },
      { id: 3, at: 60 },
    ],
  });
  const spoilt = await both();

  const asked = await project.croft(["undo", bad.data.runId], 5);
  expect(asked.problems[0].message).toContain(`\`s\` (1 added, 2 updated), with the later run ${worse.data.runId}`);
  await feed.load({ events: [{ at: 70 }] });
  expect((await project.croft(["confirm", asked.token], 5)).codes).toContain("CONFIRMATION_STALE");

  const undone = await undo(project, bad);
  expect(await both()).toEqual(good);
  expect(await project.types("s")).toEqual({ id: "BIGINT", at: "BIGINT", v: "BIGINT" });
  expect(await project.value("SELECT _loaded_at FROM s WHERE id = 1")).toBe(stamp);
  await feed.load({});
  expect(feed.since).toEqual({ s: 1, events: 1 });

  await undo(project, undone);
  expect(await contents(project, "s")).toEqual(spoilt[0]);
  await feed.load({});
  expect(feed.since).toEqual({ s: 60, events: 70 });
  expect((await project.croft(["status"])).codes).toEqual([]);
});

test("undo of a first build sends the table to the trash, and a delete and a rebuild can be undone", async () => {
  const feed = feeds({ s: KEYED });
  const { project } = feed;
  const removed = await undo(project, await feed.load({ s: [{ id: 1, at: 1 }] }));
  expect((await project.croft(["restore"])).data.trash).toMatchObject([{ asset: "s", reason: "undo" }]);
  await undo(project, removed);
  await undo(project, await confirmed(project, ["delete", "s"]));
  feed.served = { s: [{ id: 2, at: 2 }] };
  await undo(project, await confirmed(project, ["run", "s", "--rebuild"]));
  expect(await project.rows("SELECT id FROM s")).toEqual([[1]]);
  await feed.load({});
  expect(feed.since.s).toBe(1);
});

test("undo gives a file ingest back its files, labels and outranked rows, also after a rename", async () => {
  const project = new Project();
  project.write("files/1.csv", "id,v\n1,a\n2,b\n3,c\n");
  project.write("files/2.csv", "id,v\n3,d\n");
  project.ingest("old", 'file: "files/*.csv", key: "id", incremental: true');
  await project.run();
  const good = await contents(project, "old");
  project.write("files/3.csv", "id,v,more\n1,a,\n2,x,y\n3,x,y\n");
  const bad = await project.run();
  await project.croft(["rename", "old", "s"]);
  await undo(project, bad);
  expect(await contents(project, "s")).toEqual(good);

  project.remove("files/3.csv");
  project.write("files/2.csv", "id,v\n4,e\n");
  await project.run();
  expect(await project.rows("SELECT id, v FROM s ORDER BY id")).toEqual([
    [1, "a"],
    [2, "b"],
    [3, "c"],
    [4, "e"],
  ]);
});

test("a small change to the files of a large table is logged at its own size, whatever they have dropped or outrank", async () => {
  const project = new Project();
  const many = csv(30_000, () => 0);
  project.write("croft.json", '{"incrementalSql": "always"}');
  project.write("files/rolling/b.csv", many);
  project.write("files/twins/a.csv", many);
  project.write("files/twins/b.csv", many);
  project.ingest("rolling", 'file: "files/rolling/*.csv", key: "id", write: "merge"');
  project.ingest("twins", 'file: "files/twins/*.csv", key: "id"');
  project.sql("sums", "SELECT id // 100 AS n, sum(v) AS v FROM (FROM rolling UNION ALL FROM twins) GROUP BY ALL");
  await project.run();
  const run = async (files) => {
    for (const [name, text] of Object.entries(files)) project.write(`files/${name}.csv`, text);
    const result = await project.run();
    expect(result.data.steps.find((step) => step.asset === "sums").computed).toBe("changes");
    return result;
  };
  const edited = (v) => csv(30_000, (id) => (id === 7 ? v : 0));
  await run({ "rolling/b": "id,v\n1,1\n2,1\n", "twins/b": edited(1) });
  const second = await run({ "rolling/b": "id,v\n2,2\n3,2\n", "twins/a": edited(2), "twins/b": edited(3) });
  await run({ "rolling/b": "id,v\n", "twins/a": edited(4), "twins/b": edited(5) });
  for (const table of ["rolling", "twins"])
    expect(await project.value(`SELECT count(*) < 20 FROM _croft."${table}:shadow:changes"`)).toBe(true);

  // Taken back to when it had 1 and 2, the later file outranks an earlier one for those alone.
  await undo(project, second);
  await run({ "rolling/a": "id,v\n0,9\n1,9\n2,9\n3,9\n", "rolling/b": "id,v\n1,1\n2,1\n" });
  const values = () => project.value("SELECT string_agg(v, '' ORDER BY id) FROM rolling WHERE id < 5");
  expect(await values()).toBe("91190");
  await run({ "rolling/b": "id,v\n2,1\n" });
  expect(await values()).toBe("99190");
  expect(await project.value("SELECT sum(v)::INT FROM sums")).toBe(28 + 5);
});

test("a paid reader pays after an undo only for the rows that it saw changed", async () => {
  const project = new Project();
  project.write("files/s.csv", "id,v\n1,a b c\n2,d\n3,bad\n");
  project.ingest("s", 'file: "files/s.csv", key: "id"');
  project.sql("texts", "-- key: id\nSELECT id, v FROM s");
  const paid = labelled(project, "texts", "maxFailures: 5,");
  await project.run();
  const good = await contents(project, "labels");
  paid();
  const spoil = () => project.write("files/s.csv", "id,v\n1,x\n2,d\n3,y\n");
  const mend = () => project.write("files/s.csv", "id,v\n1,a b c\n2,d\n3,bad\n");

  // The reader never ran, and then it ran in the same run, and is taken back with it.
  for (const selection of [["s", "texts", "--only"], []]) {
    spoil();
    const bad = await project.run(selection);
    paid();
    const asked = await project.croft(["undo", bad.data.runId], 5);
    expect(asked.envelope.confirmation.impact.paidAgain).toEqual(
      selection.length ? [] : [{ asset: "labels", rows: 1 }],
    );
    await project.croft(["confirm", asked.token]);
    mend();
    await project.run();
    expect(paid().filter((id) => id !== 3)).toEqual([]);
    expect(await contents(project, "labels")).toEqual(good);
  }

  // Its queue and its lineage came back too.
  await project.run(["labels"]);
  expect(paid()).toEqual([3]);
  project.write("files/s.csv", "id,v\n1,z\n2,d\n");
  const seen = await project.run(["s", "--only"]);
  await project.run();
  expect(await project.rows("SELECT word FROM labels ORDER BY id")).toEqual([["z"], ["d"]]);
  expect((await project.croft(["undo", seen.data.runId], 5)).problems[0].message).toContain(
    "`labels` would pay again for 1 row",
  );
});

test("a change to most of a table goes through the trash, which keeps three, and costs a paid reader nothing", async () => {
  const project = new Project();
  const load = (value, args = ["s", "--only"]) => {
    project.write(
      "files/s.csv",
      csv(12_000, (id) => (id === 5 ? 5 : value)),
    );
    return project.run(args);
  };
  project.ingest("s", 'file: "files/s.csv", key: "id"');
  project.sql("some_rows", "-- key: id\nSELECT id, v FROM s WHERE id < 10");
  const paid = labelled(project, "some_rows");
  await load(0, []);
  paid();
  const bad = await load(1, ["s", "some_rows", "--only"]);
  expect((await project.croft(["changes", "s", "--limit", "1"])).data).toMatchObject({
    updated: 11_999,
    columns: [{ name: "v", changed: 11_999 }],
    rows: [{ before: { id: 0, v: 0 }, after: { id: 0, v: 1 } }],
  });
  expect((await undo(project, bad)).data.tables).toMatchObject([{ asset: "s", updated: 11_999 }]);
  await load(0, []);
  expect(paid()).toEqual([]);

  for (const value of [2, 3, 4]) await load(value);
  expect((await project.croft(["undo", bad.data.runId], 2)).codes).toEqual(["CHANGES_EXPIRED"]);
  expect((await project.croft(["restore"])).data.trash.map(({ reason }) => reason)).toEqual([
    "change",
    "change",
    "change",
  ]);
});

test("the log is cut to its bound and to keepChanges, and what is gone cannot be undone", async () => {
  const project = new Project();
  const runs = [];
  project.ingest("s", 'file: "files/s.csv", key: "id"');
  for (let round = 0; round < 6; round++) {
    project.write(
      "files/s.csv",
      csv(6000, () => round),
    );
    runs.push((await project.run()).data.runId);
  }
  const logged = () => project.value('SELECT count(*) FROM _croft."s:changes"');
  expect(await logged()).toBeLessThanOrEqual(20_000);
  for (const args of [
    ["undo", runs[1]],
    ["changes", "s", "--run", runs[1]],
  ])
    expect((await project.croft(args, 2)).codes).toEqual(["CHANGES_EXPIRED"]);
  await confirmed(project, ["undo", runs[4]]);
  expect(await project.rows("SELECT DISTINCT v FROM s")).toEqual([[3]]);

  project.write("croft.json", JSON.stringify({ keepChanges: "1ms" }));
  project.write(
    "files/s.csv",
    csv(6000, (id) => (id ? 3 : 9)),
  );
  const last = await project.run();
  expect(await logged()).toBe(1);
  expect((await project.croft(["undo", last.data.runId], 2)).problems[0].message).toContain("older than keepChanges");
});

test("undo refuses a table that another program changed, and follows a run's number past a lost ledger", async () => {
  const feed = feeds({ s: KEYED, t: KEYED });
  const { project } = feed;
  await feed.load({ s: [{ id: 1, at: 1 }], t: [{ id: 1, at: 1 }] });
  project.remove(".croft");
  const again = await feed.load({ s: [{ id: 1, at: 2 }] });
  expect(again.data.runId).toBe("1");
  expect((await project.croft(["undo", "1"], 5)).envelope.confirmation.impact.tables).toMatchObject([
    { asset: "s", removed: false },
  ]);
  await changeElsewhere(project, "UPDATE s SET id = 7");
  expect((await project.croft(["undo", "1"], 2)).problems[0].message).toContain("another program");
});

test("delete --where asks, removes the rows for good, and can be undone", async () => {
  const feed = feeds({ s: `${KEYED}, checks: ["min_rows(2)"]`, events: 'incremental: "at", write: "append"' });
  const { project } = feed;
  project.sql("ids", "SELECT id FROM s");
  await feed.load({ s: [1, 2, 3].map((id) => ({ id, at: id })), events: [{ at: 1 }, { at: 1 }, { at: 2 }] });
  const refusals = [
    ["ids", "id = 1", "computed from its inputs"],
    ["s", "2", "not true or false"],
    ["s", "idd = 2", "idd"],
    ["s", "random() < 2", "other rows each time"],
    ["s", "true); DROP TABLE s; --", "--where"],
  ];
  for (const [table, condition, words] of refusals)
    expect((await project.croft(["delete", table, "--where", condition], 2)).problems[0].message).toContain(words);
  expect((await project.croft(["delete", "s", "--where", "id = 9"])).data.rows).toBe(0);

  expect((await confirmed(project, ["delete", "events", "--where", '"at" = 1 -- twice'])).data.rows).toBe(2);
  const deleted = await confirmed(project, ["delete", "s", "--where", "s.id > (SELECT min(id) FROM s)"]);
  expect((await project.croft(["changes", "s"])).data).toMatchObject({ runId: deleted.data.runId, deleted: 2 });
  expect((await feed.load({}, [], 3)).problem("CHECK_FAILED").message).toContain("min_rows(2)");
  expect(feed.since).toEqual({ s: 3, events: 2 });
  await undo(project, deleted);
  await feed.load({});
  expect(await project.rows("SELECT (SELECT count(*) FROM ids), count(*) FROM events")).toEqual([[3, 1]]);
});
