// A project's folder: croft.json, which files are assets, their names, and the kept definitions.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { CROFT, Project, useHarness } from "./harness.ts";

useHarness();

test("a bad croft.json is refused, with its line and the way out", async () => {
  const cases = [
    ['{\n  "timeZone": "UTC"\n}', 2, "Did you mean `timezone`"],
    ['{"threads": 2,\n"timezone": "Europe/Berln"}', 2, "Did you mean `Europe/Berlin`"],
    ['{"timezone": "New York"}', 1, "Did you mean `America/New_York`"],
    ['{"timezone": "BST"}', 1, "Names look like"],
    ['{"memoryLimit": 4}', 1, '"4GB"'],
    ['{"threads": 0}', 1, "croft.json"],
    ['{"concurrency": "4"}', 1, "croft.json"],
    ['{"database": ":memory:"}', 1, "warehouse.duckdb"],
    ['{"database": "files/w.duckdb"}', 1, "another folder"],
    ['{"threads": 1,\n"threads": 2}', 2, "defaults"],
    ['{\n"threads": 1,\n}', 3, "no comma"],
    ["[]", undefined, "defaults"],
  ];
  const project = new Project();
  for (const [text, line, hint] of cases) {
    project.write("croft.json", text);
    const problem = (await project.croft(["validate"], 2)).problem("CONFIG_INVALID");
    expect([problem.file, problem.line], text).toEqual(["croft.json", line]);
    expect(problem.hint, text).toContain(hint);
  }
});

test("settings reach DuckDB, from a file with a BOM and from any folder of the project", async () => {
  const project = new Project();
  const config = { timezone: "asia/kolkata", memoryLimit: "256MiB", threads: 1, database: "my data.db" };
  project.write("croft.json", `\ufeff${JSON.stringify(config, null, 2).replaceAll("\n", "\r\n")}`);
  project.sql(
    "deep/s",
    "SELECT current_setting('TimeZone') a, current_setting('memory_limit') b, current_setting('threads') c",
  );
  const inside = Object.assign(Object.create(project), { root: project.path("assets/deep") });
  expect((await inside.run()).envelope.timezone).toBe("Asia/Kolkata");
  expect(await inside.rows("SELECT a, b, c FROM s")).toEqual([["Asia/Kolkata", "256.0 MiB", 1]]);
  expect(project.exists("my data.db")).toBe(true);
});

test("outside a project", async () => {
  (await new Project(null).croft(["validate"], 2)).problem("PROJECT_NOT_FOUND");
});

test("which files are assets, and what they may be called", async () => {
  const project = new Project();
  const ignored = [
    ".a.sql",
    ".old/b.sql",
    "c.sql~",
    "#d.sql#",
    "e.sql.bak",
    "f.d.ts",
    "g.test.ts",
    "h.js",
    "node_modules/i/i.ts",
  ];
  for (const name of ignored) project.write(`assets/${name}`, "not an asset");
  for (const name of ["a/b/fine", "dailySales", "2 Größen", "order", "twice", "sub/twice"])
    project.sql(name, "SELECT 1 AS a");
  project.sql("huge", `SELECT 1 AS a -- ${"x".repeat(4 << 20)}`);
  project.sql("reader", "FROM twice");
  fs.symlinkSync("..", project.path("assets/a/loop"));
  fs.symlinkSync("nowhere", project.path("assets/dangling.sql"));

  const result = await project.croft(["validate"], 2);
  expect(Object.fromEntries(result.problems.map((problem) => [problem.asset, problem.code]))).toEqual({
    "2 Größen": "NAME_INVALID",
    dailySales: "NAME_INVALID",
    order: "NAME_RESERVED",
    twice: "NAME_CONFLICT",
    huge: "LIMIT_EXCEEDED",
    dangling: "IO_ERROR",
  });
  expect(result.problems.find((problem) => problem.asset === "dailySales").hint).toContain("`daily_sales`");
  expect(result.problem("NAME_CONFLICT").message).toContain("assets/sub/twice.sql and assets/twice.sql");
  expect((await project.run([], 2)).built).toEqual(["fine"]);
});

test("a keyword is refused as a name exactly when DuckDB could not read the table plainly", async () => {
  const project = new Project();
  const words = await project.rows(
    `SELECT DISTINCT keyword_name, json_serialize_sql('SELECT 1 FROM ' || keyword_name || ' AS t')->>'error' = 'true'
     FROM duckdb_keywords()`,
  );
  for (const [word] of words) project.sql(word, "");
  const { problems } = await project.croft(["validate"], 2);
  const refused = problems.filter((problem) => problem.code === "NAME_RESERVED").map((problem) => problem.asset);
  expect(refused.sort()).toEqual(
    words
      .filter(([, fails]) => fails)
      .map(([word]) => word)
      .sort(),
  );
});

test("every zone that croft accepts is one that DuckDB knows", async () => {
  const source = fs.readFileSync(join(import.meta.dir, "../src/project/zones.c"), "utf8");
  const listed = [...source.matchAll(/\{"([\w/]*)",([^}]+)\}/g)].flatMap(([, area, places]) =>
    places.match(/[\w/+-]+/g).map((place) => area + place),
  );
  const known = (await new Project().rows("SELECT name FROM pg_timezone_names()")).flat();
  expect(listed.filter((zone) => !known.includes(zone))).toEqual([]);
  expect(known.filter((zone) => /^(Europe|America|Asia|Africa)\//.test(zone) && !listed.includes(zone))).toEqual([]);
});

test("while no source changes, a run needs neither DuckDB nor Bun", async () => {
  const project = new Project();
  project.records("source", [{ id: 1 }], 'key: "id", checks: ["id > 0"]');
  project.sql("copy", "-- check: id IN (SELECT id FROM source)\nSELECT id FROM source");

  // A copy of croft whose libraries can be taken away.
  const home = new Project(null);
  const lib = join(dirname(CROFT), "../lib/croft");
  fs.mkdirSync(home.path("lib/croft"), { recursive: true });
  fs.cpSync(CROFT, home.path("bin/croft"));
  for (const name of fs.readdirSync(lib)) fs.symlinkSync(join(lib, name), home.path(`lib/croft/${name}`));
  const run = () => {
    const env = { ...process.env, G_SLICE: "always-malloc" };
    const done = Bun.spawnSync([home.path("bin/croft"), "run", "--json"], { cwd: project.root, env });
    return JSON.parse(done.stdout).problems.map((problem) => problem.code);
  };

  expect(run()).toEqual([]);
  home.remove("lib/croft/libduckdb.so");
  home.remove("lib/croft/bun");
  expect(run()).toEqual([]);
  project.edit("assets/copy.sql", "SELECT id FROM source)", "SELECT -id FROM source)");
  expect(run()).toEqual(["INSTALL_INCOMPLETE"]);
});

test("a cached definition follows every edit, also one that leaves size and time alone", async () => {
  const project = new Project();
  project.sql("a", "SELECT 1 AS x");
  project.write("lib/rules.ts", 'export const rules = ["id > 0"];');
  project.records("b", [{ id: 1 }], "checks: rules");
  project.edit("assets/b.ts", "\nexport", ' import { rules } from "../lib/rules.ts";\nexport');
  await project.croft(["validate"]);
  for (const [file, from, to] of [
    ["assets/a.sql", "AS x", "AS )"],
    ["lib/rules.ts", "> 0", "> )"],
  ]) {
    const { atime, mtime } = fs.statSync(project.path(file));
    project.edit(file, from, to);
    fs.utimesSync(project.path(file), atime, mtime);
  }
  const first = await project.croft(["validate"], 2);
  expect(first.codes).toEqual(["SQL_SYNTAX", "CHECK_INVALID"]);
  expect((await project.croft(["validate"], 2)).problems).toEqual(first.problems);
});
