// The one writer: exact diffs, stamps and checks.
import { expect, test } from "bun:test";
import { chance, Project, useHarness } from "./harness.ts";

useHarness();

// Values as SQL. Within a list, DuckDB's own equality holds several of them equal; the writer must not.
const NUMBERS = ["NULL", "'nan'", "'0'", "'-0.0'", "'inf'", "'1.5'"];
const TEXTS = ["NULL", "''", "'a'", "'A'", "'NULL'"];
const SPANS = ["NULL", "'1 month'", "'30 days'"];

/** The model: a table is a list of {cells, round}, `round` being when the row was stamped. */
function modelWrite(stored, incoming, keyed, round) {
  const left = [...stored].sort((a, b) => a.round - b.round);
  const counts = { added: 0, updated: 0, unchanged: 0, deleted: 0 };
  const take = (matches) => {
    const at = left.findIndex(matches);
    return at < 0 ? undefined : left.splice(at, 1)[0];
  };
  const rows = incoming.map((cells) => {
    const same = take((row) => row.cells.join() === cells.join());
    const replaced = !same && keyed && take((row) => row.cells[0] === cells[0]);
    counts[same ? "unchanged" : replaced ? "updated" : "added"]++;
    return same ?? { cells, round };
  });
  return { rows, counts: { ...counts, deleted: left.length } };
}

function editedRows(random, rows, keyed) {
  const fresh = (id) => [id, random.below(NUMBERS.length), random.below(TEXTS.length), random.below(SPANS.length)];
  if (random.below(12) === 0) return [];
  const next = rows
    .filter(() => random.below(6) > 0)
    .map((cells) => (random.below(4) ? cells : cells.with(1 + random.below(3), random.below(3))));
  for (let added = random.below(6); added > 0; added--) {
    const cells = !keyed && next.length && random.below(2) ? random.pick(next) : fresh(random.below(keyed ? 20 : 2));
    if (!keyed || !next.some((other) => other[0] === cells[0])) next.splice(random.below(next.length + 1), 0, cells);
  }
  return next;
}

// The first column is called rowid, which hides DuckDB's own.
function selectOf(rows, round) {
  const values = rows.map(([id, n, t, s]) => `(${id}, ${NUMBERS[n]}, ${TEXTS[t]}, ${SPANS[s]}, true)`);
  return `SELECT id AS rowid, n::VARCHAR::DOUBLE AS n, t::VARCHAR COLLATE NOCASE AS t, s::VARCHAR::INTERVAL AS s
    FROM (VALUES ${[...values, "(0, NULL, NULL, NULL, false)"].join(", ")}) AS v(id, n, t, s, real) WHERE real AND ${round} >= 0`;
}

test.each([1, 2])("random edits agree with a model, seed %d", async (seed) => {
  const random = chance(seed);
  const project = new Project();
  const tables = Array.from({ length: 12 }, (_, i) => ({ name: `t${i}`, keyed: i % 2 === 0, rows: [], stamps: [] }));
  const place = (column, type, values) =>
    `CASE ${values.map((v, i) => `WHEN ${column}::VARCHAR IS NOT DISTINCT FROM ${v}::${type}::VARCHAR THEN ${i}`).join(" ")} END`;
  const cells = `rowid, ${place("n", "DOUBLE", NUMBERS)} AS n, ${place("t", "VARCHAR", TEXTS)} AS t, ${place("s", "INTERVAL", SPANS)} AS s`;

  for (let round = 0; round < 6; round++) {
    for (const table of tables) {
      const before = table.rows.map((row) => row.cells);
      const incoming = editedRows(random, before, table.keyed);
      Object.assign(table, modelWrite(table.rows, incoming, table.keyed, round));
      project.sql(table.name, `${table.keyed ? "-- key: rowid\n" : ""}${selectOf(incoming, round)}`);
    }
    const result = await project.run();
    expect(result.codes).toEqual([]);
    const found = await project.rows(
      tables
        .map(({ name }) => `SELECT '${name}' AS name, epoch_us(_loaded_at) AS us, ${cells} FROM ${name}`)
        .join(" UNION ALL "),
    );
    for (const table of tables) {
      const own = found.filter(([name]) => name === table.name);
      const latest = Math.max(0, ...table.stamps.filter(Boolean));
      table.stamps[round] = own.map(([, us]) => us).find((us) => us > latest);
      const expected = table.rows.map((row) => [table.stamps[row.round], ...row.cells].join());
      expect(own.map((row) => row.slice(1).join()).sort()).toEqual(expected.sort());
      expect(result.step(table.name).rows).toMatchObject({ ...table.counts, total: table.rows.length });
    }
  }

  // Without the ledger every table is audited, so this holds the running digests to the rows.
  project.remove(".croft");
  expect((await project.run()).codes).toEqual([]);
});

test("nested values, float sums and new columns", async () => {
  const project = new Project();
  project.sql("nested", "-- key: id\nSELECT 1 AS id, [{a: 'x' COLLATE NOCASE, i: INTERVAL 30 DAY}] AS v");
  project.sql("sums", "-- key: id\nSELECT 1 AS id, sum(x) AS v FROM (SELECT 0.3::DOUBLE AS x)");
  project.sql("plain", "-- key: id\nSELECT 1 AS id, 0.3::DOUBLE AS v");
  project.sql("shaped", "-- key: id\nSELECT 1 AS id, 1 AS v");
  project.sql("turned", "SELECT 1 AS id, 'x' AS v");
  project.sql("wide", `-- key: c0\nSELECT ${Array.from({ length: 1200 }, (_, i) => `${i} AS c${i}`).join(", ")}`);
  await project.run();

  project.edit("assets/nested.sql", "INTERVAL 30 DAY", "INTERVAL 1 MONTH");
  for (const name of ["sums", "plain"]) project.edit(`assets/${name}.sql`, "0.3::DOUBLE", "0.1::DOUBLE + 0.2::DOUBLE");
  project.edit("assets/shaped.sql", "1 AS v", "1::BIGINT AS v");
  project.sql("turned", "SELECT 'x' AS v, 1 AS id");
  project.edit("assets/wide.sql", "1199 AS", "7 AS");
  const result = await project.run();
  expect(["nested", "sums", "plain", "shaped", "turned", "wide"].map((name) => result.counts(name))).toEqual([
    [0, 1, 0],
    [0, 0, 0],
    [0, 1, 0],
    [1, 0, 1],
    [0, 0, 0],
    [0, 1, 0],
  ]);
  expect(Object.keys(await project.types("turned"))).toEqual(["v", "id"]);
});

test("a repeated or NULL key is found wherever it hides", async () => {
  const project = new Project();
  const cases = {
    twice_unchanged: "(1, 1), (1, 1), (2, 2)",
    once_unchanged: "(1, 1), (1, 5), (2, 2)",
    in_place_of_another: "(1, 1), (1, 1)",
    twice_new: "(1, 1), (2, 2), (3, 3), (3, 3)",
    missing: "(1, 1), (2, 2), (NULL, 3)",
  };
  const write = (name, values) => project.sql(name, `-- key: id\nFROM (VALUES ${values}) AS v(id, v)`);
  for (const name in cases) write(name, "(1, 1), (2, 2)");
  await project.run();
  for (const name in cases) write(name, cases[name]);
  write("first_build", "(1, 1), (1, 2)");
  // Many integer keys are counted in a bitmap.
  const many = (key) => `-- key: id\nSELECT ${key} AS id FROM range(-5, 30000)`;
  project.sql("many_twice", many("if(range = 7, 8, range)"));
  project.sql("many_missing", many("nullif(range, 7)::INT"));
  project.sql("many_fine", many("-9223372036854775803 + range"));

  const result = await project.run([], 3);
  expect(result.built).toEqual(["many_fine"]);
  expect(Object.fromEntries(result.problems.map((p) => [p.asset, p.details.failures[0].rule]))).toEqual({
    ...Object.fromEntries([...Object.keys(cases), "first_build", "many_twice"].map((name) => [name, "unique(id)"])),
    missing: "not_null(id)",
    many_missing: "not_null(id)",
  });
  const all = Object.keys(cases).map((name) => `SELECT id, v FROM ${name}`);
  expect(
    await project.rows(`SELECT id, v, count(*) FROM (${all.join(" UNION ALL ")}) GROUP BY ALL ORDER BY 1`),
  ).toEqual([
    [1, 1, 5],
    [2, 2, 5],
  ]);
});

test("a failure names every check, with its count and samples", async () => {
  const project = new Project();
  const rules = [
    "unique(g)",
    "not_null(v)",
    "min_rows(9)",
    "v < 2",
    "id <= (SELECT max(id) FROM t)",
    "not_null(_loaded_at)",
  ];
  const select = "SELECT id, CASE WHEN id < 2 THEN 7 END AS g, nullif(id, 0) AS v FROM range(6) AS r(id)";
  project.sql("t", `-- key: id\n${rules.map((rule) => `-- check: ${rule}\n`).join("")}${select}`);
  project.sql("reader", "FROM t");
  const failed = await project.run([], 3);
  const problem = failed.problem("CHECK_FAILED");
  expect(problem).toMatchObject({ file: "assets/t.sql", line: 2 });
  expect(problem.details.failures.map((f) => [f.rule, f.count, f.samples.length])).toEqual([
    ["unique(g)", 2, 2],
    ["not_null(v)", 1, 1],
    ["min_rows(9)", 6, 0],
    ["v < 2", 4, 3],
  ]);
  expect(failed.step("reader").status).toBe("skipped");

  project.edit("assets/t.sql", "-- check", "-- warn");
  const warned = await project.run();
  expect(warned.problems.map((p) => p.severity)).toEqual(Array(4).fill("warning"));

  project.sql("t", "-- warn: (SELECT max(zip::INT) FROM t) > 0\n-- warn: zip = ''\nSELECT 'N/A' AS zip");
  expect((await project.run()).codes).toEqual(["QUERY_FAILED", "CHECK_FAILED"]);
  expect(await project.value("SELECT zip FROM reader")).toBe("N/A");
});
