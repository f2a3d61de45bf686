// Many small cases in one project: each is an asset, one run loads them all, and one query reads them back.
import { expect } from "bun:test";

/** {table: {columns: "id BIGINT, name VARCHAR", rows: [[text or null]]}}, without croft's own columns. */
export async function readTables(project, names) {
  const theirs = "NOT IN ('_file', '_loaded_at')";
  const selects = names.map(
    (name) => `SELECT '${name}' AS name,
      (SELECT string_agg(column_name || ' ' || column_type, ', ') FROM (DESCRIBE ${name}) WHERE column_name ${theirs}),
      (SELECT list(cells ORDER BY n) FROM
        (SELECT rowid AS n, [UNPACK(COLUMNS(lambda c: c ${theirs})::VARCHAR)] AS cells FROM ${name}))`,
  );
  const found = await project.rows(selects.join(" UNION ALL "));
  const short = (columns) => columns.replaceAll("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ");
  return Object.fromEntries(
    found.map(([name, columns, rows]) => [name, { columns: short(columns), rows: rows ?? [] }]),
  );
}

/**
 * Runs the project, and holds each case against what it expects:
 *   columns, rows   as readTables gives them; rows in any order with `unordered`
 *   codes           of its problems, in order; none when left out
 *   says, line      texts in the first problem's message or hint, and its line
 *   fails           its step does
 */
export async function expectCases(project, cases) {
  const names = Object.keys(cases);
  const run = await project.run(names, null);
  if (process.env.SHOW_PROBLEMS)
    for (const p of run.problems) console.log(`${p.asset} ${p.code}: ${p.message}\n    ${p.hint}`);
  const outcome = (name) => {
    const problems = run.problems.filter((problem) => problem.asset === name);
    const said = problems[0] ? `${problems[0].message} ${problems[0].hint}` : "";
    return {
      fails: run.step(name)?.status === "failed",
      codes: problems.map((problem) => problem.code),
      says: (cases[name].says ?? []).map((text) => (said.includes(text) ? text : said)),
      line: cases[name].line && problems[0]?.line,
    };
  };
  const wanted = ({ fails = false, codes = [], says = [], line }) => ({ fails, codes, says, line });
  const byName = (list, make) => Object.fromEntries(list.map((name) => [name, make(name)]));
  expect(byName(names, outcome)).toEqual(byName(names, (name) => wanted(cases[name])));

  const loaded = names.filter((name) => cases[name].columns || cases[name].rows);
  if (loaded.length === 0) return run;
  const tables = await readTables(project, loaded);
  const shown = (name, { columns, rows }) => ({
    columns: cases[name].columns && columns,
    rows: cases[name].rows && (cases[name].unordered ? rows.toSorted() : rows),
  });
  expect(byName(loaded, (name) => shown(name, tables[name]))).toEqual(
    byName(loaded, (name) => shown(name, cases[name])),
  );
  return run;
}

/** Makes each case an ingest of one file: `file` is its contents, `ending` its ending, `options` more options. */
export function expectFiles(project, ending, cases) {
  for (const [name, one] of Object.entries(cases)) {
    const path = `files/${name}.${one.ending ?? ending}`;
    project.write(path, one.file);
    project.ingest(name, `file: "${path}", ${one.options ?? ""}`);
  }
  return expectCases(project, cases);
}

/** Makes each case an ingest that yields `yields`, which is the source of an array of rows. */
export function expectYields(project, cases) {
  for (const [name, one] of Object.entries(cases))
    project.ingest(name, `*rows() { yield ${one.yields}; }, ${one.options ?? ""}`);
  return expectCases(project, cases);
}

/** The rows of a table with one column. */
export const column = (...values) => values.map((value) => [value]);

export const unreadable = { fails: true, codes: ["FILE_UNREADABLE"] };
