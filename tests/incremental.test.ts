// SQL assets that are computed from the changes to their inputs. incremental_property.test.ts has random ones.
import { expect, test } from "bun:test";
import { Project, useHarness } from "./harness.ts";
import { changeElsewhere } from "./other_program.ts";
import { confirmed } from "./paid_project.ts";

useHarness();

const always = () => new Project({ incrementalSql: "always" });
const computed = (run, names) => names.map((name) => run.step(name).computed);

// [key, SELECT] over orders(id, customer, day, amount, tags, embedding) and customers(id, name, tier).
const SHAPES = {
  starred: ["id", "SELECT * EXCLUDE (tags) RENAME (amount AS price) FROM orders WHERE amount > 1"],
  unnested: ["id, tag", "WITH t AS (SELECT unnest(tags) AS tag, id FROM orders) FROM t"],
  beside: ["", "SELECT o.id, tag FROM orders o, unnest(o.tags) AS t(tag)"],
  tagged: ["tag", "SELECT tag, count(*) AS n FROM (SELECT unnest(tags::VARCHAR[]) AS tag FROM orders) GROUP BY tag"],
  tagged_beside: ["tag", "SELECT tag, sum(amount) AS total FROM orders, unnest(tags) AS t(tag) GROUP BY ALL"],
  known: ["", "SELECT customer, count(*) AS n FROM orders GROUP BY 1 HAVING customer IN (SELECT id FROM customers)"],
  renamed: ["id", "SELECT o.id, c.name FROM orders o, customers c WHERE c.id = o.customer"],
  both_ways: ["id", "SELECT id, o.amount, c.tier FROM orders o FULL JOIN customers c USING (id)"],
  previous: ["id", "SELECT a.id, b.amount FROM orders a LEFT JOIN orders b ON b.id = a.id - 1"],
  as_of: [
    "id",
    "SELECT a.id, b.id AS earlier FROM orders a ASOF LEFT JOIN orders b ON a.customer = b.customer AND a.id > b.id",
  ],
  spent: [
    "id",
    "SELECT id, total FROM customers LEFT JOIN (SELECT customer AS id, sum(amount) AS total FROM orders GROUP BY 1) USING (id)",
  ],
  buyers: ["id", "SELECT id, name FROM customers WHERE id IN (SELECT customer FROM orders WHERE amount > 4)"],
  counted: ["id", "SELECT id, (SELECT count(*) FROM orders o WHERE o.customer = c.id) AS n FROM customers c"],
  monthly: [
    "tier, month",
    "SELECT tier, strftime(day, '%Y-%m') AS month, list(o.id ORDER BY o.id) AS ids FROM orders o JOIN customers c ON c.id = customer GROUP BY ALL",
  ],
  latest: [
    "customer",
    "SELECT customer::INT AS customer, id FROM orders WHERE customer > 0 QUALIFY row_number() OVER (PARTITION BY customer ORDER BY id DESC) = 1",
  ],
  nth: ["id", "SELECT id, row_number() OVER w AS nth FROM orders WINDOW w AS (PARTITION BY customer ORDER BY id)"],
  running: [
    "id",
    "SELECT id, sum(amount) OVER (PARTITION BY customer ORDER BY amount DESC, id ROWS UNBOUNDED PRECEDING) AS total FROM orders",
  ],
  up_and_down: [
    "id",
    "SELECT id, rank() OVER (PARTITION BY customer ORDER BY id) AS up, rank() OVER (PARTITION BY customer ORDER BY id DESC) AS down FROM orders",
  ],
  null_first: ["id", "SELECT id, count(*) OVER (PARTITION BY amount ORDER BY customer NULLS FIRST) AS n FROM orders"],
  padded: ["id", "SELECT -1 AS id, 'nobody' AS name UNION ALL SELECT id, name FROM customers"],
  stamped: ["id", "SELECT id, _loaded_at AS since FROM orders"],
  chained: ["nth", "SELECT nth, count(*) AS n FROM nth GROUP BY nth"],
};

test("each shape is computed from changes to both inputs, and only the rows that differ get new stamps", async () => {
  const project = always();
  const load = (round) => {
    project.sql(
      "orders",
      `-- key: id
      SELECT id, nullif((id + if(id % 7 = ${round}, 1, 0)) % 5, 0) AS customer, DATE '2026-01-01' + (id * 9)::INT AS day,
        if(id = 3, ${round}, id % 6) AS amount, ['a', 'b'][:1 + (id + if(id = 4, ${round}, 0)) % 2] AS tags,
        [id, 1]::FLOAT[2] AS embedding
      FROM range(${20 + round}) AS r(id) WHERE id <> ${10 + round}`,
    );
    project.sql(
      "customers",
      `-- key: id
      SELECT id, 'n' || if(id = 2, ${round}, 0) AS name, if(id = ${round}, 'x', 'y') AS tier FROM range(1, ${4 + round}) AS r(id)`,
    );
    return project.run();
  };
  for (const [name, [key, select]] of Object.entries(SHAPES))
    project.sql(name, `${key && `-- key: ${key}\n`}${select}`);
  await load(0);
  for (const round of [1, 2]) {
    const [[before]] = await project.rows("SELECT max(_loaded_at) FROM chained");
    const run = await load(round);
    const found = await project.rows(
      Object.entries(SHAPES)
        .map(([name, [, select]]) => {
          const rows = (from) =>
            `(SELECT list_sort(list(r::VARCHAR)) FROM (SELECT COLUMNS(c -> c <> '_loaded_at') FROM ${from}) AS r)`;
          return `SELECT '${name}', ${rows(name)} = ${rows(`(${select})`)}, (SELECT count(*) FROM ${name} WHERE _loaded_at > greatest('${before}'::TIMESTAMPTZ, (SELECT max(_loaded_at) FROM orders)) OR _loaded_at > (SELECT max(_loaded_at) FROM customers)), (SELECT count(*) FROM ${name})`;
        })
        .join(" UNION ALL "),
    );
    for (const [name, equal, stamped, total] of found) {
      const { rows, computed } = run.step(name);
      expect({ name, equal, computed, stamped, total }).toEqual({
        name,
        equal: true,
        computed: "changes",
        stamped: rows.added + rows.updated,
        total: rows.added + rows.updated + rows.unchanged,
      });
    }
  }
});

test("describe and a dry run say what keeps an asset from being computed from changes", async () => {
  const project = always();
  const cases = {
    top: ["SELECT id FROM items ORDER BY v LIMIT 3", "it has a LIMIT"],
    total: ["SELECT sum(v) AS v FROM items", "a total over all rows"],
    shares: ["SELECT id, v / (SELECT sum(v) FROM items) AS share FROM items", "a total over all rows"],
    rolled: ["SELECT v, count(*) AS n FROM items GROUP BY ROLLUP (v)", "ROLLUP"],
    ranked: ["SELECT id, rank() OVER (ORDER BY v) AS place FROM items", "no PARTITION BY"],
    folded: ["SELECT min(id) AS id, v::VARCHAR COLLATE nocase AS v FROM items GROUP BY ALL", "a collation"],
    dated: ["SELECT id, current_date AS today FROM items", "current_date can give another value"],
    gathered: ["SELECT json_group_array(v) AS vs FROM (FROM items ORDER BY id)", "a total over all rows"],
    hidden: ["SELECT count(*) AS n FROM items GROUP BY v", "selects no group's key"],
    via_cte: ["WITH w AS (FROM items) SELECT id FROM w WHERE id NOT IN (SELECT v FROM w)", "NOT IN"],
    walked: ["WITH RECURSIVE r AS (SELECT id FROM items UNION SELECT id // 2 FROM r) FROM r", "recursive"],
  };
  project.items(5);
  project.sql("limits", "SELECT 1 AS least");
  project.sql("partly", "SELECT id FROM items WHERE v >= (SELECT max(least) FROM limits)");
  for (const [name, [select]] of Object.entries(cases)) project.sql(name, select);
  await project.run();
  project.items(6);
  const plan = await project.run(["--dry-run"]);
  const run = await project.run();
  for (const [name, [, words]] of Object.entries(cases)) {
    expect(plan.step(name).incremental, name).toEqual({ possible: false, reason: expect.stringContaining(words) });
    expect(run.step(name).computed, name).toBe("whole");
  }
  expect(run.step("partly").computed).toBe("changes");
  expect((await project.plain(["describe", "partly"])).stdout.replaceAll(/\s+/g, " ")).toContain(
    "found by id; all are when limits changes, because it has a total over all rows",
  );
  project.sql("limits", "SELECT 4 AS least");
  expect((await project.run()).step("partly")).toMatchObject({ computed: "whole", rows: { total: 2 } });
});

test("a key that is stored outside the scope, a failed check and a failing cast come out as from the whole", async () => {
  const project = always();
  project.items(10);
  project.sql("by_value", "-- key: n\n-- check: n < 100\nSELECT id, max(v) AS n FROM items GROUP BY id");
  project.sql(
    "numbers",
    "SELECT (CASE WHEN v = 7 THEN 'x' ELSE v::VARCHAR END)::INT AS n FROM items i JOIN (SELECT unnest([1, 2, 3]) AS k) ON k = v",
  );
  await project.run();
  for (const [value, check] of [
    [5, "unique(n)"],
    [100, "n < 100"],
  ]) {
    project.items(11, `if(id = 10, ${value}, id)`);
    expect((await project.run([], 3)).problem("CHECK_FAILED").message).toContain(check);
  }
  project.items(11, "if(id = 10, 50, if(id = 7, 60, id))");
  const run = await project.run();
  expect(run.step("by_value")).toMatchObject({ computed: "changes", rows: { added: 2, deleted: 1, total: 11 } });
  expect(run.step("numbers")).toMatchObject({ computed: "whole", rows: { unchanged: 3 } });
});

test("auto computes small inputs, large changes and wide scopes whole", async () => {
  const project = new Project();
  const names = ["doubled", "halves", "few", "one_group", "most_groups"];
  project.items(200_000);
  project.sql("small", "SELECT 1 AS id");
  project.sql("doubled", "-- key: id\nSELECT id, 2 * v AS v FROM items");
  project.sql("halves", "SELECT id % 2 AS half FROM items");
  project.sql("few", "FROM small");
  project.sql("one_group", "SELECT id % 3 AS g, median(v) AS v FROM items GROUP BY g");
  project.sql("most_groups", "SELECT id >= 0 AS g, median(v) AS v FROM items GROUP BY g");
  await project.run();
  project.items(200_001);
  project.sql("small", "SELECT 2 AS id");
  expect(computed(await project.run(), names)).toEqual(["changes", "whole", "whole", "changes", "whole"]);
  project.items(200_001, "if(id < 20000, -id, id)");
  expect(computed(await project.run(), ["doubled"])).toEqual(["whole"]);
  expect(project.read(".croft/logs/doubled.log")).toContain("computed whole: too much of an input changed");

  project.write("croft.json", JSON.stringify({ incrementalSql: "never" }));
  project.items(200_002, "if(id < 20000, -id, id)");
  expect(computed(await project.run(), ["doubled"])).toEqual(["whole"]);
  project.write("croft.json", JSON.stringify({ incrementalSql: true }));
  expect((await project.run([], 2)).problem("CONFIG_INVALID").message).toContain('"always" or "never"');
});

test("a gap in the log means whole, once: a new column, a restore, an edit from outside, a croft without a log", async () => {
  const project = always();
  let rows = [1, 2, 3].map((id) => ({ id, v: id }));
  const expectRound = async (how, change) => {
    rows = rows.map((row) => (row.id === 1 ? { ...row, v: row.v + 10 } : row));
    project.records("s", rows);
    await project.run(["s", "--only"]);
    await change?.();
    const run = await project.run(["sums"]);
    expect(run.step("sums").computed, `${change}`).toBe(how);
    expect(await project.rows("SELECT v, n FROM sums ORDER BY v")).toEqual(
      await project.rows("SELECT v, count(*) FROM s GROUP BY v ORDER BY v"),
    );
  };
  project.records("s", rows);
  project.sql("sums", "SELECT v, count(*) AS n FROM s GROUP BY v");
  await project.run();
  const gaps = [
    async () => {
      rows[1].note = "new";
      project.records("s", rows);
      await project.run(["s", "--only"]);
    },
    async () => {
      await confirmed(project, ["delete", "s"]);
      await project.croft(["restore", "s"]);
    },
    () => changeElsewhere(project, "DELETE FROM s WHERE id = 3"),
    // What the first release leaves after a write: no row in the log, and none of its fields in the state.
    () =>
      changeElsewhere(
        project,
        `DELETE FROM _croft."s:changes"; UPDATE _croft.tables SET state = json_merge_patch(state, '{"log": null}') WHERE name = 's'`,
      ),
  ];
  for (const gap of gaps) {
    await expectRound("whole", gap);
    await project.run();
    await expectRound("changes");
  }
});

test("a group of NULLs from a full join of a table with itself survives a change", async () => {
  const project = always();
  const rows = (ids) =>
    project.sql("b", `-- key: id\nSELECT id, nullif(id % 4, 0) AS k, (id + 2) % 7 AS v FROM unnest([${ids}]) AS t(id)`);
  const select = `SELECT l.k, count(*) AS n FROM b AS l FULL JOIN b AS r ON l.v = r.id AND l.id = r.id
    WHERE r.v BETWEEN 1 AND 5 GROUP BY r.k, l.k`;
  project.sql("pairs", select);
  rows("0, 1, 2, 3, 4, 5, 6, 7, 8, 9");
  await project.run();
  rows("0, 1, 2, 3, 4, 6, 7, 8, 9");
  expect((await project.run()).step("pairs").computed).toBe("changes");
  expect(await project.rows("SELECT k, n FROM pairs ORDER BY ALL")).toEqual(
    await project.rows(`FROM (${select}) ORDER BY ALL`),
  );
});

test("a warning counts the rows of the whole table, whether or not it held before", async () => {
  const project = always();
  project.sql("t", "-- key: id\n-- warn: v < 10\n-- warn: unique(v)\nSELECT id, v FROM items");
  const warnings = async (v) => {
    project.items(4, `${JSON.stringify(v)}[id + 1]`);
    return (await project.run()).problems.map(({ message }) => message);
  };
  expect(await warnings([1, 2, 3, 4])).toEqual([]);
  expect(await warnings([1, 2, 10, 1])).toEqual(["`v < 10` fails for 1 row", "`unique(v)` fails for 2 rows"]);
  expect(await warnings([1, 11, 10, 4])).toEqual(["`v < 10` fails for 2 rows"]);
  expect(await warnings([5, 11, 10, 4])).toEqual(["`v < 10` fails for 2 rows"]);
  expect(await warnings([5, 6, 7, 4])).toEqual([]);
});

test("totals are adjusted without reading the input, unless one of them could be wrong", async () => {
  const project = always();
  const selects = {
    sums: "SELECT g, sum(v) AS total FROM s GROUP BY g",
    tops: "SELECT g, count(*) AS n, max(v) AS top FROM s GROUP BY ALL",
    floats: "SELECT g, sum(v / 4) AS total FROM s GROUP BY g",
    twice: "SELECT g, count(*) AS n FROM s GROUP BY g ORDER BY unnest([1, 2])",
    files: "SELECT g, max(_file) AS file FROM s GROUP BY g",
  };
  project.ingest("s", 'file: "files/*.csv", key: "id", incremental: true, write: "merge"');
  for (const [name, select] of Object.entries(selects)) project.sql(name, select);
  let files = 0;
  const adjustedAfter = async (...lines) => {
    project.write(`files/${files++}.csv`, ["id,g,v", ...lines].join("\n"));
    await project.run();
    for (const [name, select] of Object.entries(selects))
      expect(await project.rows(`SELECT * EXCLUDE (_loaded_at) FROM ${name} ORDER BY g`), name).toEqual(
        await project.rows(`FROM (${select}) ORDER BY g`),
      );
    return Object.keys(selects).filter((name) => project.read(`.croft/logs/${name}.log`).includes("adjusted"));
  };
  expect(await adjustedAfter("1,a,1", "2,a,5", "3,b,2", "4,b,", "5,c,7")).toEqual([]);
  expect(await adjustedAfter("1,a,3", "6,d,4", "7,,1"), "new rows and groups").toEqual(["sums", "tops", "files"]);
  expect(await adjustedAfter("2,a,2"), "a maximum falls").toEqual(["sums", "files"]);
  expect(await adjustedAfter("3,b,"), "a sum loses its last value").toEqual(["files"]);
  expect(await adjustedAfter("5,a,7"), "a group loses its last row").toEqual([]);
  expect(await adjustedAfter("6,d,4", "8,a,1"), "a row gets only a new _file").toEqual([]);
});

test("auto does not adjust totals where that would read a large second input twice", async () => {
  const project = new Project();
  project.sql("large", "SELECT id FROM range(100000) AS r(id)");
  project.sql("alone", "SELECT id % 100 AS g, sum(v) AS total FROM items GROUP BY g");
  project.sql(
    "above",
    "SELECT id % 100 AS g, sum(v) AS total FROM items WHERE v > (SELECT median(id) FROM large) GROUP BY g",
  );
  for (const count of [130_000, 130_001]) {
    project.items(count);
    await project.run();
  }
  expect(project.read(".croft/logs/alone.log")).toContain("adjusted");
  expect(project.read(".croft/logs/above.log")).not.toContain("adjusted");
});

test("a window is right after its input loses a row with no id, and then gets id as its key", async () => {
  const project = always();
  const select = "SELECT v, count(*) OVER (PARTITION BY v % 2 ORDER BY id NULLS FIRST) AS n FROM s";
  const rows = "SELECT nullif(v, 3) AS id, v FROM range(10) AS r(v)";
  project.sql("counted", select);
  project.sql("s", rows);
  await project.run();
  project.sql("s", `${rows} WHERE v <> 3`);
  await project.run(["s", "--only"]);
  project.sql("s", `-- key: id\n${rows} WHERE v <> 3`);
  await project.run();
  expect(await project.rows("SELECT v, n FROM counted ORDER BY v")).toEqual(await project.rows(`${select} ORDER BY v`));
  project.sql("s", `-- key: id\n${rows} WHERE v NOT IN (3, 4)`);
  expect((await project.run()).step("counted").computed).toBe("changes");
});
