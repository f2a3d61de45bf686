// delete, restore, rename and --rebuild.
import { expect, test } from "bun:test";
import { readdirSync, renameSync } from "node:fs";
import { mockApi, Project, useHarness } from "./harness.ts";
import { changeElsewhere } from "./other_program.ts";
import { confirmed, paidProject } from "./paid_project.ts";

useHarness();

const COPY = `inputs: ["labels"], key: "id", incremental: true,
  async *rows({ newRows }) { for await (const row of newRows("labels")) yield { ...row }; }`;

test("a deleted table comes back with its position", async () => {
  const { project, api } = paidProject(3);
  await project.run();
  const asked = await project.croft(["delete", "labels"], 5);
  expect(asked.envelope.confirmation.impact).toEqual({ asset: "labels", action: "delete", rows: 3 });
  expect(asked.envelope.next).toEqual([]);
  await project.croft(["confirm", asked.token]);
  (await project.croft(["confirm", asked.token], 5)).problem("CONFIRMATION_STALE");
  await project.croft(["query", "FROM labels"], 2);

  expect((await project.croft(["restore", "lables"], 2)).problem("NOT_IN_TRASH").hint).toContain("`labels`");
  await project.croft(["restore", "labels"]);
  project.items(4);
  expect((await project.run()).step("labels").rows).toMatchObject({ in: 1, total: 4 });
  expect(api.requests).toHaveLength(4);
});

test("a token is void once the impact has changed", async () => {
  const project = new Project();
  project.items(3);
  await project.run();
  const asked = await project.croft(["delete", "items"], 5);
  project.items(4);
  await project.run();
  (await project.croft(["confirm", asked.token], 5)).problem("CONFIRMATION_STALE");
  expect(await project.value("SELECT count(*) FROM items")).toBe(4);
});

test("a token is void once the code is edited, or its question is gone", async () => {
  const { project, api } = paidProject(3);
  project.edit("assets/labels.ts", "incremental: true,", "incremental: true, confirmAbove: 2,");
  const ask = async (...args) => (await project.croft(args, 5)).token;
  const stale = async (token) => (await project.croft(["confirm", token], 5)).problem("CONFIRMATION_STALE").message;

  const unedited = await ask("run");
  project.edit("assets/labels.ts", "{ id })", "{ id, dear: true })");
  expect(await stale(unedited)).toContain("code has changed");
  const twice = await ask("run");
  await confirmed(project, ["run"]);
  await stale(twice);

  project.edit("assets/labels.ts", "confirmAbove: 2", "confirmAbove: 3");
  const tokens = [await ask("delete", "labels"), await ask("run", "labels", "--rebuild")];
  await confirmed(project, ["delete", "labels"]);
  for (const token of tokens) await stale(token);
  expect(api.requests).toHaveLength(3);
});

test("questions come one at a time, in run order, and confirming repeats no other step", async () => {
  const project = new Project();
  const api = mockApi(() => new Response("", { status: 404 }));
  for (const name of ["a", "b"]) project.records(name, [{ id: 1 }]);
  await project.run();
  project.ingest("down", `async *rows({ http }) { yield (await http.get("${api.url}")).json(); }`);
  project.sql("joined", "FROM a, down");
  let result = await project.run(["b", "a", "down", "--rebuild"], 1);
  for (const [asset, exit] of Object.entries({ a: 5, b: 0 })) {
    expect(result.envelope.confirmation.impact.asset).toBe(asset);
    result = await project.croft(["confirm", result.token], exit);
    expect(result.built).toEqual([asset]);
  }
  expect(api.requests).toHaveLength(1);
});

test("restore --at picks a version, and only rows that differ reach the readers", async () => {
  let edition = "first";
  const { project } = paidProject(3, (id) => (id === 0 ? "same" : edition));
  project.transform("copy", COPY);
  await project.run();
  for (edition of ["second", "third"]) await confirmed(project, ["run", "labels", "--rebuild"]);

  const { trash } = (await project.croft(["restore"])).data;
  expect(trash.map((entry) => [entry.asset, entry.rows, entry.reason])).toEqual(
    Array(2).fill(["labels", 3, "rebuild"]),
  );
  for (const at of ["2001-01-01", "-1h"])
    (await project.croft(["restore", "labels", "--at", at], 2)).problem("NOT_IN_TRASH");
  const newest = await project.croft(["restore", "labels"], 5);
  await confirmed(project, ["restore", "labels", "--at", trash[1].trashedAt]);
  expect((await project.run()).step("copy").rows.in).toBe(2);
  expect(await project.rows("SELECT label FROM copy ORDER BY id")).toEqual([["same"], ["first"], ["first"]]);
  expect((await project.croft(["confirm", newest.token])).data.trashedAt).toBe(trash[0].trashedAt);
});

test("a rebuild that fails before its first commit leaves the table", async () => {
  let broken = false;
  const { project } = paidProject(3, () => (broken ? null : "fine"));
  project.edit("assets/labels.ts", "incremental: true,", 'incremental: true, checks: ["not_null(label)"],');
  await project.run();
  broken = true;
  await project.croft(["confirm", (await project.run(["labels", "--rebuild"], 5)).token], 3);
  expect(await project.value("SELECT count(label) FROM labels")).toBe(3);
  expect((await project.run()).built).toEqual([]);
});

test("another program's table is asked about before a rebuild takes its place", async () => {
  const project = new Project();
  project.items(1);
  await project.run();
  await changeElsewhere(
    project,
    `CREATE TABLE Mine AS FROM range(7); CREATE TABLE ours AS FROM range(5); CREATE TABLE "Ä" (a INT);
    CREATE VIEW broken AS SELECT 1 FROM range(3) WHERE error('run')`,
  );
  expect((await project.croft(["rename", "items", "mine"], 2)).problem("NAME_CONFLICT").hint).not.toContain("delete");
  project.records("mine", [{ id: 1 }]);
  project.sql("ours", "SELECT 1 AS id");
  for (const name of ["mine", "ours"]) await confirmed(project, ["run", name, "--rebuild"]);
  expect((await project.croft(["restore"])).data.trash).toMatchObject([{ rows: 5 }, { rows: 7 }]);
});

test("the trash keeps 30 days, and five versions however old", async () => {
  const project = new Project();
  project.items(1);
  await project.run();
  await confirmed(project, ["delete", "items"]);
  const version = `.croft/trash/items/${readdirSync(project.path(".croft/trash/items"))[0]}`;
  project.write(`${version}/table.duckdb`, "junk".repeat(5000));
  expect((await project.croft(["restore", "items"], 1)).problem("DB_UNREADABLE").hint).toContain("--at");
  const entry = project.read(`${version}/entry.json`);
  const plant = (table, days) =>
    project.write(`.croft/trash/${table}/${(Date.now() - days * 86_400_000) * 1000}/entry.json`, entry);
  for (const days of [1, 2, 3, 4, 5, 29, 31]) plant("items", days);
  for (const days of [40, 41, 42, 43, 44, 45]) plant("older", days);
  await project.run();
  const { trash } = (await project.croft(["restore"])).data;
  expect(["items", "older"].map((name) => trash.filter((e) => e.asset === name).length)).toEqual([7, 5]);
});

test("a rename costs no request, for the asset or its readers", async () => {
  const { project, api } = paidProject(3);
  await project.run();
  (await project.croft(["rename", "items", "labels"], 2)).problem("NAME_CONFLICT");
  (await project.croft(["rename", "items", "Things"], 2)).problem("NAME_INVALID");
  const { references } = (await project.croft(["rename", "items", "things"])).data;
  expect(references).toMatchObject([2, 4].map((line) => ({ file: "assets/labels.ts", line })));
  project.edit("assets/labels.ts", '"items"', '"things"');
  expect((await project.run()).built).toEqual([]);

  renameSync(project.path("assets/labels.ts"), project.path("assets/tags.ts"));
  expect((await project.run([], 2)).problem("ASSET_RENAMED").hint).toContain("croft rename labels tags");
  project.sql("other", "SELECT 1 AS id");
  (await project.croft(["rename", "labels", "other"], 2)).problem("NAME_CONFLICT");
  await project.croft(["rename", "labels", "tags"]);
  project.edit("assets/things.sql", "range(3)", "range(4)");
  expect((await project.run()).step("tags").rows).toMatchObject({ in: 1, total: 4 });
  expect(api.requests).toHaveLength(4);
});

test("an asset that is renamed during a run is not built again under its old name", async () => {
  const project = new Project();
  const api = mockApi(async () => {
    if (api.requests.length === 2) await project.croft(["rename", "copy", "twin"]);
    return { id: api.requests.length };
  });
  project.ingest("source", `async *rows({ http }) { yield (await http.get("${api.url}")).json(); }`);
  project.sql("copy", "FROM source");
  await project.run();
  expect((await project.run([], 1)).codes).toEqual(["EDITED_SINCE_LAST_RUN"]);
  expect((await project.run()).built).toEqual(["source", "twin"]);
});

test("a paid transform's input that was renamed by hand is not built anew", async () => {
  const { project, api } = paidProject(3);
  await project.run();
  renameSync(project.path("assets/items.sql"), project.path("assets/things.sql"));
  project.edit("assets/labels.ts", '"items"', '"things"');
  (await project.run([], 2)).problem("ASSET_RENAMED");
  await project.croft(["rename", "items", "things"]);

  await changeElsewhere(project, "CREATE INDEX mine ON labels (id)");
  expect((await project.croft(["rename", "labels", "tags"], 1)).problems[0].effect).toBe("Nothing was renamed.");
  await project.run();
  expect(api.requests).toHaveLength(3);
});

test("an ingest that was renamed by hand and edited is noticed, and --rebuild says that it is another", async () => {
  const project = new Project();
  const events = (name, id) =>
    project.ingest(name, `key: "id", incremental: "at", *rows() { yield { id: ${id}, at: 1 }; }`);
  events("events", 1);
  await project.run();
  project.remove("assets/events.ts");
  events("clicks", 2);
  expect((await project.run([], 2)).problem("ASSET_RENAMED").hint).toContain("croft rename events clicks");
  await project.run(["clicks", "--rebuild"]);
  expect((await project.run()).codes).toEqual([]);
});

test("a paid transform that stops being incremental asks before it pays for every row", async () => {
  const { project, api } = paidProject(4);
  await project.run();
  project.edit("assets/labels.ts", "incremental: true,", "");
  const asked = await project.run([], 5);
  expect(asked.envelope.confirmation.impact).toMatchObject({ asset: "labels", rows: 4, estimatedRequests: 4 });
  expect(api.requests).toHaveLength(4);
  await project.croft(["confirm", asked.token]);
  expect(api.requests).toHaveLength(8);
});

test("after a rename, a failure names the new asset", async () => {
  const project = new Project();
  project.ingest("feed", 'rows() { throw new Error("the feed is down"); }');
  await project.run([], 1);
  await project.croft(["rename", "feed", "stream"]);
  const { failure } = (await project.croft(["status"])).data.assets[0];
  expect(failure).toMatchObject({ asset: "stream", file: "assets/stream.ts" });
  expect(failure.message).toContain("the feed is down");
  expect(failure.hint).toContain("`croft logs stream`");
  expect((await project.croft(["logs", "--failed"])).data.lines[0]).toStartWith("stream: ");
});
