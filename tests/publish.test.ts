import { expect, test } from "bun:test";
import { chmodSync, cpSync, readdirSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { Project, useHarness } from "./harness.ts";
import { at, ScheduledProject } from "./scheduled_project.ts";
import { unzip } from "./workbooks.ts";

useHarness();

const statusOf = async (project, name) =>
  (await project.croft(["status"])).data.assets.find(({ asset }) => asset === name);

test("a publish follows its input, and is an asset without a table to every command", async () => {
  const project = new Project();
  project.items(3, "id * 2");
  project.publish("out", 'input: "items", file: "exports/deep/items.csv"');
  const copy = () => project.read("exports/deep/items.csv");

  const { assets } = (await project.croft(["validate", "--types"])).data;
  expect(assets[1]).toMatchObject({ name: "out", kind: "publish", inputs: ["items"], outputColumns: null });
  expect(await statusOf(project, "out")).toMatchObject({ kind: "publish", status: "never_run", stale: true });
  const preview = await project.croft(["preview", "items", "out"]);
  expect([preview.codes, preview.data.assets.length, project.exists("exports")]).toEqual([["NOT_PREVIEWED"], 1, false]);
  expect((await project.run(["--dry-run"])).step("out")).toMatchObject({ action: "update", reason: "never published" });

  expect((await project.run()).step("out").rows).toMatchObject({ in: 3, total: 3 });
  expect(copy()).toBe("id,v\n0,0\n1,2\n2,4\n");
  expect((await project.run()).built).toEqual([]);
  expect(await statusOf(project, "out")).toMatchObject({ status: "ok", rows: 3, stale: false });
  const described = await project.croft(["describe", "out"]);
  expect(described.codes).toEqual([]);
  expect(described.data).toMatchObject({ kind: "publish", reads: ["items"], columns: [{ name: "id" }, { name: "v" }] });
  expect((await project.plain(["graph"])).stdout).toContain("out");
  for (const args of [
    ["query", "FROM out"],
    ["delete", "out"],
  ])
    expect((await project.croft(args, 2)).problems[0].message).toBe("`out` is a publish, and has no table");

  // Rows that fail a check are not sent.
  project.sql("items", "-- key: id\n-- check: v < 2\nSELECT id, id AS v FROM range(3) AS r(id)");
  expect((await project.run([], 3)).step("out").status).toBe("skipped");
  chmodSync(project.path("exports/deep/items.csv"), 0o640);
  project.items(2);
  expect((await project.run(["items"])).built).toEqual(["items", "out"]);
  expect([copy(), statSync(project.path("exports/deep/items.csv")).mode & 0o777]).toEqual(["id,v\n0,0\n1,1\n", 0o640]);
  expect(readdirSync(project.path("exports/deep"))).toEqual(["items.csv"]);

  project.write("exports/deep/items.csv", "edited");
  expect((await statusOf(project, "out")).staleReasons).toEqual(["its copy was removed or altered"]);
  expect([(await project.run()).built, copy()]).toEqual([["out"], "id,v\n0,0\n1,1\n"]);
  expect((await project.run(["out", "--rebuild"])).built).toEqual(["out"]);

  await project.croft(["rename", "out", "report"]);
  const moved = new Project(null);
  cpSync(project.root, moved.root, { recursive: true });
  expect((await moved.run()).built).toEqual([]);

  // Its name is free for a table, and it never takes a table's.
  project.remove("assets/report.ts");
  expect((await project.croft(["status"])).codes).toEqual([]);
  project.records("report", [{ id: 7 }]);
  expect((await project.run()).counts("report")).toEqual([1, 0, 0]);
  project.publish("report", 'input: "items", file: "exports/other.csv"');
  expect((await project.run([], 2)).codes).toEqual(["NAME_CONFLICT"]);
  expect(await project.value("SELECT id FROM report")).toBe(7);

  // It does not stand in the way of an undo, and follows that too.
  project.records("report", [{ id: 8 }]);
  project.publish("sent", 'input: "report", file: "exports/sent.csv"');
  const { data } = await project.run();
  await project.croft(["confirm", (await project.croft(["undo", data.runId], 5)).token]);
  await project.run(["sent"]);
  expect(project.read("exports/sent.csv")).toMatch(/^7\b/m);
});

test("each format holds the values, and text stays text", async () => {
  const project = new Project({ timezone: "Europe/Berlin" });
  project.sql(
    "t",
    `SELECT 9007199254740993 AS big, 12 AS small, 0.10::DECIMAL(9,2) AS price, 0.1::DOUBLE + 0.2 AS real, true AS yes,
      DATE '2026-03-01' AS day, DATE '1899-12-31' AS old, TIMESTAMP '2026-03-01 18:00' AS "at", TIME '06:00' AS clock,
      TIMESTAMPTZ '2026-03-01 00:00:00.000001+00' AS instant, '=1+1' AS "a@b", E' <&\\x01_x0041_\\r\\n' AS odd, [1] AS list, NULL::INT AS nothing`,
  );
  for (const ending of ["csv", "ndjson", "parquet", "xlsx"])
    project.publish(ending, `input: "t", file: "files/t.${ending}"`);
  project.publish("raw_csv", 'input: "t", file: "files/raw.csv", raw: true');
  await project.run();
  expect(project.read("files/t.csv")).toContain("2026-03-01T01:00:00.000001+01:00,'=1+1,");
  expect(project.read("files/raw.csv")).toContain(",=1+1,");
  expect(JSON.parse(project.read("files/t.ndjson"))).toMatchObject({
    big: "9007199254740993",
    "a@b": "=1+1",
    list: [1],
  });
  expect(await project.rows("FROM 'files/t.parquet'")).toEqual(
    await project.rows("SELECT * EXCLUDE (_loaded_at) FROM t"),
  );

  const sheet = unzip(project.path("files/t.xlsx"))["xl/worksheets/sheet1.xml"];
  const cells = [...sheet.split('<row r="2">')[1].matchAll(/<(v|t)(?: [^>]*)?>(.*?)<\/\1>/gs)];
  expect(cells.map(([, tag, value]) => (tag === "v" ? Number(value) : value))).toEqual([
    ...["9007199254740993", 12, 0.1, 0.30000000000000004, 1, 46082, "1899-12-31", 46082.75, 0.25],
    ...["2026-03-01T01:00:00.000001+01:00", "=1+1", " &#60;&#38;_x0001__x005F_x0041_&#13;\n", "[1]"],
  ]);
  expect(sheet).not.toContain("<f>");
});

test("a value that the destination would alter fails the step, and leaves the copy", async () => {
  const project = new Project();
  const cases = [
    ["xlsx", "'nan'::DOUBLE", "cannot hold nan"],
    ["xlsx", "repeat('😀', 16384)", "32,768 characters"],
    ["xlsx", "1 FROM range(1048576)", "1,048,576 rows"],
    ["parquet", "INTERVAL 1 MICROSECOND", "would alter 00:00:00.000001"],
    ["parquet", "TIMETZ '10:00:00+02'", "would alter 10:00:00+02"],
    ["parquet", `${2n ** 127n - 1n}::HUGEINT`, "105727, a value of the column `v`"],
  ];
  for (const [i, [ending, value]] of cases.entries()) {
    project.sql(`t${i}`, `SELECT v: ${value}`);
    project.publish(`out${i}`, `input: "t${i}", file: "${i}.${ending}"`);
    project.write(`${i}.${ending}`, "before");
  }
  const run = await project.run([], 1);
  for (const [i, [ending, , words]] of cases.entries()) {
    const problem = run.problems.find(({ asset }) => asset === `out${i}`);
    expect(problem).toMatchObject({ code: "PUBLISH_VALUE_UNFIT", message: expect.stringContaining(words) });
    expect(project.read(`${i}.${ending}`)).toBe("before");
  }
  expect((await statusOf(project, "out0")).status).toBe("failed");
});

test("what is wrong with a publish is named, and no source file is written over", async () => {
  const project = new Project();
  project.records("notes", [{ id: 1 }]);
  project.records("others", [{ id: 2 }]);
  project.write("files/in/1.csv", "id\n1\n");
  project.ingest("folder", 'file: "files/in/*.csv"');
  const wrong = {
    no_input: ['file: "a.csv"', "has no `input`"],
    no_place: ['input: "notes"', "has no `file`"],
    misspelt: ['inputs: ["notes"], file: "b.csv"', "no option `inputs`"],
    ending: ['input: "notes", file: "c.xls"', "names no format"],
    unknown: ['input: "note", file: "d.csv"', "no asset makes a table `note`"],
    chained: ['input: "twin_a", file: "e.csv"', "is a publish"],
    twin_a: ['input: "notes", file: "f.csv"', "the same place"],
    twin_b: ['input: "notes", file: "./f.csv"', "the same place"],
    own_source: ['input: "notes", file: "files/notes.ndjson"', "a source file of `notes`"],
    other_source: ['input: "notes", file: "files/others.ndjson"', "a source file of `others`"],
    loop: ['input: "folder", file: "./files/in/copy.csv"', "which feeds this publish"],
    no_key: ['input: "notes", file: "s3://reports.csv"', "a bucket and then a file"],
    hidden: ['input: "notes", file: ".croft/g.csv"', "croft's own"],
  };
  for (const [name, [options]] of Object.entries(wrong)) project.publish(name, options);
  const { problems } = await project.run([], 1);
  for (const [name, [, words]] of Object.entries(wrong))
    expect(problems.filter(({ asset }) => asset === name)).toMatchObject([
      { message: expect.stringContaining(words), line: 2 },
    ]);
  expect(project.read("files/others.ndjson")).toBe('{"id":2}\n');
});

test("a publish and --output write through a link, also to a file that is not there yet", async () => {
  const project = new Project();
  project.publish("out", 'input: "items", file: "published.csv"');
  project.write("shared/.keep", "");
  const links = ["published.csv", "queried.csv"];
  for (const link of links) symlinkSync(`shared/${link}`, project.path(link));
  for (const value of [1, 2]) {
    project.items(1, value);
    await project.run();
    await project.croft(["query", "SELECT id, v FROM items", "--output", "queried.csv"]);
    for (const link of links) expect(project.read(readlinkSync(project.path(link)))).toBe(`id,v\n0,${value}\n`);
  }
});

test("a publish follows its input's schedule, once a person has run it", async () => {
  const project = await ScheduledProject.ran();
  project.publish("out", 'input: "totals", file: "totals.csv"');
  project.answer = () => [{ id: 1 }, { id: 2 }];
  await project.run(["--due"], null, at("11:00"));
  expect(project.exists("totals.csv")).toBe(false);
  await project.run(["out"], 0, at("11:05"));
  project.answer = () => [{ id: 1 }, { id: 2 }, { id: 3 }];
  expect((await project.run(["--due"], 0, at("12:00"))).built).toContain("out");
  expect(project.read("totals.csv")).toEndWith("\n3\n");
});
