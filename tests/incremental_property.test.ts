// Random SELECTs under random changes: after each round, every table must be what its whole SELECT gives.
// CROFT_SEEDS=FIRST-LAST runs more projects, and prints how many cases there were.
import { afterAll, expect, test } from "bun:test";
import { chance, Project, useHarness } from "./harness.ts";
import { randomRow, randomSelect, TABLES, tableSql } from "./selects.ts";

useHarness();

const SELECTS = 40;
const ROUNDS = 5;
const [first, last] = (process.env.CROFT_SEEDS ?? "1-1").split("-").map(Number);
const totals = { cases: 0, changes: 0, adjusted: 0 };

const columnsOf = (columns) => Object.entries(columns).map(([name, type]) => ({ name, type }));

/** Stored totals are adjusted only after one write to one input, and mostly where a group has several rows. */
const KINDS = [
  { name: "any SELECTs", size: 10, leastAdjusted: 0, changed: () => Object.keys(TABLES) },
  {
    name: "totals",
    ofTotals: true,
    size: 30,
    leastAdjusted: 1,
    changed: (random) => [random.pick(Object.keys(TABLES))],
  },
];

/** Changes a few rows of some tables. */
function change(project, random, rows, tables, size) {
  for (const table of tables) {
    const stored = rows[table];
    for (let n = random.pick(tables.length > 1 ? [0, 1, 1, 3] : [1, 2, 5]); n > 0; n--) {
      const id = random.below(size + 4);
      if (random.below(3) === 0 && stored.size > 1) stored.delete(id);
      else stored.set(id, randomRow(random, table, id));
    }
    project.sql(table, tableSql(table, [...stored.values()]));
  }
}

/** The assets whose table differs from their SELECT's result. Rows are compared as text. */
async function wrongTables(project, selects) {
  const differences = Object.entries(selects).map(([name, { sql, columns }]) => {
    const row = `[${columns.map((column) => `"${column.name}"::VARCHAR`)}]`;
    const both = `SELECT ${row} AS r, 1 AS n FROM ${name} UNION ALL SELECT ${row}, -1 FROM (${sql})`;
    return `(SELECT '${name}' FROM (${both}) GROUP BY r HAVING sum(n) <> 0 LIMIT 1)`;
  });
  return (await project.rows(differences.join(" UNION ALL "))).map(([name]) => `${name}: ${selects[name].sql}`);
}

for (let seed = first; seed <= last; seed++) {
  test.each(KINDS)(`$name: tables computed from changes equal the whole result, seed ${seed}`, async (kind) => {
    const random = chance(seed);
    const project = new Project({ incrementalSql: "always", threads: 1 });
    const readable = Object.fromEntries(
      Object.entries(TABLES).map(([name, table]) => [name, columnsOf(table.columns)]),
    );
    const fill = (table) => new Map(Array.from({ length: kind.size }, (_, id) => [id, randomRow(random, table, id)]));
    const rows = Object.fromEntries(Object.keys(TABLES).map((table) => [table, fill(table)]));
    const selects = {};
    for (let n = 0; n < SELECTS; n++) {
      const select = randomSelect(random, readable, kind.ofTotals);
      selects[`t${n}`] = select;
      project.sql(`t${n}`, `${select.key ? `-- key: ${select.key}\n` : ""}${select.sql}`);
      if (select.key && n % 4 === 0) readable[`t${n}`] = select.columns;
    }
    change(project, random, rows, Object.keys(TABLES), kind.size);

    // DuckDB refuses a few, such as a subquery in the condition of an outer join.
    const refused = (await project.run([], null)).data.steps.filter((step) => step.status !== "ok");
    expect(refused.length).toBeLessThan(SELECTS / 2);
    for (const { asset } of refused) {
      project.remove(`assets/${asset}.sql`);
      delete selects[asset];
    }

    const before = { ...totals };
    for (let round = 0; round < ROUNDS; round++) {
      if (kind.ofTotals ? round === 2 : round % 2) {
        change(project, random, rows, kind.changed(random), kind.size);
        await project.run([...Object.keys(TABLES), "--only"]);
      }
      change(project, random, rows, kind.changed(random), kind.size);
      const steps = (await project.run()).data.steps.filter((step) => step.status === "ok" && step.asset in selects);
      expect(await wrongTables(project, selects), `round ${round}`).toEqual([]);
      for (const { asset, computed } of steps) {
        // DuckDB's optimizer fails on a few nested joins, which are then computed whole.
        const ownFault = /failed: (?!unordered_map::at|Failed to bind column reference)/;
        const log = project.read(`.croft/logs/${asset}.log`);
        expect(log, selects[asset].sql).not.toMatch(ownFault);
        totals.adjusted += log.includes("adjusted the stored totals");
        totals.cases++;
        totals.changes += computed === "changes";
      }
    }
    expect(totals.changes - before.changes).toBeGreaterThan((totals.cases - before.cases) / 3);
    expect(totals.adjusted - before.adjusted).toBeGreaterThanOrEqual(kind.leastAdjusted);
  });
}

afterAll(() => process.env.CROFT_SEEDS && console.log(totals));
