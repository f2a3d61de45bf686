// Macros in lib/, and variables.
import { expect, test } from "bun:test";
import { Project, until, useHarness } from "./harness.ts";
import { serve } from "./server.ts";

useHarness();

const ORDERS = [0, 1, 2, 3].map((id) => ({ id, code: id % 2 ? "EUR" : "USD", cents: 150 * id }));
const place = ({ code, file, line, column }) => `${code} ${file}:${line}:${column}`;

test("an edit of a macro or a variable makes stale just what uses it, in SQL, checks and code", async () => {
  const vars = { floor: 0, rate: 0.19, codes: ["EUR", "it's"], spare: 1 };
  const project = new Project({ vars });
  project.records("orders", ORDERS);
  project.write("lib/a/money.sql", "\ufeff-- Money\r\ncreate or replace macro EUROS(c, per := unit()) as c / per;\r\n");
  project.write(
    "lib/more.sql",
    `CREATE MACRO unit() AS 100; CREATE MACRO spare(c) AS c; CREATE MACRO small(v) AS v < 50;
     CREATE FUNCTION paid() AS TABLE SELECT id, (cents) AS cents FROM orders WHERE cents > getvariable('floor')`,
  );
  project.write("lib/postgres.sql", Buffer.from("CREATE FUNCTION f() RETURNS text -- caf\xe9", "latin1"));
  project.sql("total", "SELECT sum(cents.euros()) AS v FROM paid()");
  project.sql(
    "taxed",
    "-- check: small(n)\nSELECT count(*) AS n, getvariable('RATE') AS r FROM orders WHERE code IN getvariable('codes')",
  );
  project.transform(
    "coded",
    `inputs: ["orders"], async *rows({ query, vars, asset, runId }) {
      yield { ...(await query("SELECT max(euros(cents)) AS top FROM paid()"))[0], rate: vars.rate, asset, runId } }`,
  );
  const first = await project.run();
  expect(
    await project.rows(
      "SELECT v, n, typeof(r), top, rate, asset, runId::TEXT, euros(5, per := 2) FROM total, taxed, coded",
    ),
  ).toEqual([[9, 2, "DECIMAL(3,2)", 4.5, 0.19, "coded", first.data.runId, 2.5]]);
  expect((await project.croft(["describe", "total"])).data.reads).toEqual(["orders"]);

  const rebuilt = async () => (await project.run()).built.filter((name) => name !== "orders").sort();
  const configure = (more) => project.write("croft.json", JSON.stringify({ vars: Object.assign(vars, more) }));
  project.edit("lib/more.sql", "AS c;", "AS c + 1;");
  project.edit("lib/more.sql", "AS 100", "as /* cents */ 100");
  configure({ spare: 2 });
  expect(await rebuilt()).toEqual([]);
  project.edit("lib/more.sql", "100", "10");
  expect(await rebuilt()).toEqual(["coded", "total"]);
  configure({ floor: 200 });
  expect(await rebuilt()).toEqual(["coded", "total"]);
  configure({ rate: 0.2 });
  expect(await rebuilt()).toEqual(["coded", "taxed"]);
  project.edit("lib/more.sql", "v < 50", "v < 1");
  expect((await project.run([], 3)).problem("CHECK_FAILED").asset).toBe("taxed");

  const { token } = await project.croft(["delete", "orders", "--where", "euros(cents) > 40"], 5);
  await project.croft(["confirm", token]);
  const server = await serve(project);
  expect(await server.value("SELECT max(euros(cents)) FROM paid()")).toBe(30);
  project.edit("lib/a/money.sql", "c / per", "'free'");
  await until(async () => (await server.value("SELECT max(euros(cents)) FROM paid()")) === "free");
  await server.stop();
});

test("a mistake is told at the macro's own line, and stops only its callers", async () => {
  const project = new Project({ vars: { floor: 1 } });
  project.items(3);
  const mistakes = {
    "peek() AS TABLE FROM read_csv('files/a.csv')": "SQL_READS_FILES 35",
    "deeper(x := (FROM 'files/a.csv')) AS x": "SQL_READS_FILES 32",
    "bump() AS nextval('s')": "SQL_NOT_SELECT 24",
    "typo(x) AS x +* 2)": "SQL_SYNTAX 31",
    "absent() AS TABLE SELECT idd FROM items": "UNKNOWN_COLUMN 39",
    "shout(x) AS 1 + upper(x)": "SQL_INVALID 28",
    "loop(x) AS loop(x)": "MACRO_INVALID 14",
    "hash(x) AS 1": "MACRO_INVALID 14",
    "low() AS getvariable('flor')": "UNKNOWN_VARIABLE 35",
    "bare AS 1": "SQL_SYNTAX 19",
    "unused() AS nothing": "UNKNOWN_COLUMN 26",
  };
  const lines = Object.keys(mistakes).map((text) => `CREATE MACRO ${text};\n`);
  project.write("lib/m.sql", `${lines.join("")}DROP TABLE items;\nCREATE MACRO fine(x) AS x;`);
  project.sql("a", "FROM peek()");
  project.sql("b", "SELECT shout(id) AS s FROM items");
  project.sql("c", "FROM absent()");
  project.sql("d", "-- check: typo(id)\nSELECT 1 AS id");
  project.sql("e", "SELECT fine(idd) AS s FROM items");
  project.sql("f", "SELECT fime(1) AS s");
  project.sql("g", "SELECT fine(id) AS s FROM items");
  project.transform("h", 'inputs: ["items"],\nrows: (ctx) => [{ v: ctx.vars.flor }]');
  const { problems } = await project.croft(["validate"], 2);
  expect(problems.map(place).sort()).toEqual(
    [
      ...Object.values(mistakes).map((told, i) => told.replace(" ", ` lib/m.sql:${i + 1}:`)),
      "MACRO_INVALID lib/m.sql:12:1",
      "UNKNOWN_COLUMN assets/e.sql:1:13",
      "SQL_INVALID assets/f.sql:1:8",
      "UNKNOWN_VARIABLE assets/h.ts:3:undefined",
    ].sort(),
  );
  expect(problems.find(({ asset }) => asset === "f").hint).toStartWith("Did you mean `fine`?");
  expect(problems.find(({ asset }) => asset === "h").hint).toStartWith("Did you mean `floor`?");

  project.transform("h", 'inputs: ["items"], rows: (ctx) => [{ v: ctx.vars[["fl", "or"].join(String(""))] }]');
  const run = await project.run([], null);
  expect(run.built.sort()).toEqual(["g", "items"]);
  expect(run.problem("UNKNOWN_VARIABLE").asset).toBe("h");
  expect((await project.croft(["query", "SELECT shout(1)"], 2)).problems.map(place)).toEqual([
    "SQL_INVALID lib/m.sql:6:28",
  ]);
  expect((await project.croft(["query", "FROM peek()"], 2)).codes).toEqual(["SQL_READS_FILES"]);
});

test("incremental SQL sees through macros", async () => {
  const project = new Project({ incrementalSql: "always", vars: { n: 3 } });
  project.write(
    "lib/m.sql",
    `CREATE MACRO bucket(x) AS x % getvariable('n');
     CREATE MACRO same(x) AS x;
     CREATE MACRO total(x) AS sum(x);
     CREATE MACRO place(x) AS rank() OVER (ORDER BY x);
     CREATE MACRO above(floor) AS TABLE SELECT id, cents, floor AS bar FROM orders WHERE cents > floor;
     CREATE MACRO peers(c) AS (SELECT count(*) FROM orders AS o WHERE o.code = c);
     CREATE MACRO either(x INTEGER) AS 1, (x BIGINT) AS x % 2;`,
  );
  const shapes = {
    grouped: ["changes", "SELECT bucket(id) AS b, total(cents) AS v FROM orders GROUP BY ALL"],
    tabled: ["changes", "SELECT a.id, same(cents) AS v, bar FROM above(100) AS a"],
    summed: ["whole", "SELECT total(cents) AS v FROM orders"],
    ranked: ["whole", "SELECT id, place(cents) AS v FROM orders"],
    counted: ["whole", "SELECT id, peers(code) AS v FROM orders"],
    overloaded: ["whole", "SELECT either(id) AS k, sum(cents) AS v FROM orders GROUP BY 1"],
  };
  project.records("orders", ORDERS);
  for (const [name, [, sql]] of Object.entries(shapes)) project.sql(name, sql);
  await project.run();
  project.records("orders", [
    ...ORDERS.slice(0, 2),
    { id: 3, code: "EUR", cents: 1 },
    { id: 7, code: "EUR", cents: 900 },
  ]);
  const run = await project.run();
  for (const [name, [computed, sql]] of Object.entries(shapes)) {
    expect([name, run.step(name).computed]).toEqual([name, computed]);
    expect(await project.rows(`SELECT * EXCLUDE (_loaded_at) FROM ${name} ORDER BY ALL`)).toEqual(
      await project.rows(`FROM (${sql}) ORDER BY ALL`),
    );
  }
});
