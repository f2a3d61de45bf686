// Random SELECTs, of the shapes that are computed from changes and of those that are not. Each has one right result:
// no order is left to chance. Names come from a small pool, so that aliases hide columns and joins share them.

export const TABLES = {
  a: { key: "id", columns: { id: "int", k: "int", g: "int", t: "text", x: "real" } },
  b: { key: "id", columns: { id: "int", k: "int", v: "int", t: "text" } },
  c: { columns: { k: "int", g: "int", v: "int" } },
};
const NAMES = ["id", "k", "g", "v", "t", "x", "p", "q"];
const SQL_TYPES = { int: "BIGINT", text: "VARCHAR", real: "DOUBLE" };

export function randomRow({ below, pick }, table, id) {
  const values = {
    int: () => below(7),
    text: () => `'${pick(["a", "b", "B", "1", "01"])}'`,
    real: () => pick(["0", "'-0.0'", "1.5", "2"]),
  };
  const cells = Object.entries(TABLES[table].columns).map(
    ([name, type]) => `${name === "id" ? id : below(9) ? values[type]() : "NULL"}::${SQL_TYPES[type]}`,
  );
  return `(${cells})`;
}

export function tableSql(table, rows) {
  const { key, columns } = TABLES[table];
  return `${key ? `-- key: ${key}\n` : ""}FROM (VALUES ${rows}) AS rows(${Object.keys(columns)})`;
}

/** Returns {sql, key}. `tables` gives the columns of each that it may read. With `ofTotals`, it is a grouping. */
export function randomSelect({ below, pick }, tables, ofTotals) {
  let aliases = 0;
  const ctes = [];
  const odds = (n) => below(n) === 0;
  const some = (items, most) => [...new Set(Array.from({ length: 1 + below(most) }, () => pick(items)))];
  const ofType = (columns, type) => columns.filter((column) => column.type === type);
  const anInt = (columns) =>
    pick([...ofType(columns, "int"), ...(ofType(columns, "int").length ? [] : [{ sql: "1" }])]).sql;

  function value(columns) {
    const { sql, type } = pick(columns);
    if (!odds(3)) return { sql, type };
    const choices = {
      int: [
        [`${sql} % 3`],
        [`coalesce(${sql}, 0)`],
        [`(${sql} + ${anInt(columns)})`],
        [`${sql}::VARCHAR`, "text"],
        [`CASE WHEN ${sql} > 3 THEN 1 ELSE ${anInt(columns)} END`],
        [`(${sql} - 3) // 4 * -1.0::DOUBLE`, "real"],
      ],
      text: [
        [`lower(${sql})`],
        [`length(${sql})`, "int"],
        [`TRY_CAST(${sql} AS BIGINT)`, "int"],
        [`(${sql}).upper()`],
        [`concat(${sql}, 'z')`],
      ],
      real: [[`${sql} * 2`], [`floor(${sql})::BIGINT`, "int"]],
    };
    const [computed, newType = type] = pick(choices[type]);
    return { sql: computed, type: newType };
  }

  function source(depth) {
    const alias = `s${aliases++}`;
    let from = pick(Object.keys(tables));
    let columns = tables[from];
    if (depth > 0 && odds(2)) {
      const inner = query(depth - 1);
      [from, columns] = [`(${inner.sql})`, inner.columns];
      if (odds(3)) {
        from = `w${aliases++}`;
        ctes.push({ name: from, ...inner });
      }
    } else if (ctes.length && odds(4)) ({ name: from, columns } = pick(ctes));
    else if (odds(30)) from = `main.${from}`;
    return {
      sql: `${from} AS ${alias}`,
      columns: columns.map((column) => ({ ...column, sql: `${alias}.${column.name}` })),
    };
  }

  function equality(left, right) {
    const one = value(left);
    const others = ofType(right, one.type);
    if (!others.length) return `${anInt(left)} = ${anInt(right)}`;
    return `${one.sql} ${odds(6) ? "IS NOT DISTINCT FROM" : "="} ${pick(others).sql}`;
  }

  function join(left, depth) {
    const right = source(depth);
    const kind = pick(["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"]);
    const columns = ["SEMI", "ANTI"].includes(kind) ? left.columns : [...left.columns, ...right.columns];
    const once = (side, { name, type }) =>
      side.filter((c) => c.name === name).length === 1 && ofType(side, type).some((c) => c.name === name);
    const shared = left.columns.filter((c) => c.type !== "real" && once(left.columns, c) && once(right.columns, c));
    if (shared.length && odds(4)) {
      const { name, type } = pick(shared);
      return {
        sql: `${left.sql} ${kind} JOIN ${right.sql} USING (${name})`,
        columns: [...columns, { name, type, sql: name }, { name, type, sql: name }],
        last: true,
      };
    }
    const unequal = `${anInt(left.columns)} < ${anInt(right.columns)}`;
    const conditions = odds(15) ? [unequal] : [equality(left.columns, right.columns)];
    if (odds(4)) conditions.push(pick([unequal, equality(left.columns, right.columns), `${anInt(right.columns)} > 1`]));
    if (kind === "INNER" && odds(3))
      return {
        sql: `${left.sql} CROSS JOIN ${right.sql}`,
        columns,
        where: [...(left.where ?? []), ...conditions],
        last: true,
      };
    return { sql: `${left.sql} ${kind} JOIN ${right.sql} ON ${conditions.join(" AND ")}`, columns };
  }

  function fromClause(depth) {
    let from = source(depth);
    for (let n = pick([0, 0, 1, 1, 2]); n > 0 && !from.last; n--) from = join(from, odds(2) ? depth : 0);
    if (odds(10)) {
      const alias = `s${aliases++}`;
      from.sql += `, unnest([1, ${anInt(from.columns)}]) AS ${alias}(u)`;
      from.columns = [...from.columns, { name: "u", type: "int", sql: `${alias}.u` }];
    }
    const isAlone = (column) => from.columns.filter(({ name }) => name === column.name).length === 1;
    return { ...from, columns: from.columns.map((c) => (isAlone(c) && odds(2) ? { ...c, sql: c.name } : c)) };
  }

  function subquery(outer, depth, as) {
    const inner = source(depth - 1);
    const known = outer.filter(({ sql }) => sql.includes("."));
    const ties = known.length && !odds(as === "in" ? 1 : 8) ? [equality(known, inner.columns)] : [];
    const where = `FROM ${inner.sql} WHERE ${[...ties, odds(2) ? `${anInt(inner.columns)} <> ${below(7)}` : "true"].join(" AND ")}`;
    if (as === "scalar") return `(SELECT ${pick(["count(*)", `max(${anInt(inner.columns)})`])} ${where})`;
    if (as === "exists") return `${pick(["", "NOT"])} EXISTS (SELECT 1 ${where})`;
    const grouped = odds(4) ? "GROUP BY 1 HAVING count(*) > 1" : "";
    return `${anInt(outer)} ${odds(5) ? "NOT" : ""} IN (SELECT ${anInt(inner.columns)} ${where} ${grouped})`;
  }

  function condition(columns, depth) {
    if (depth > 0 && odds(3))
      return `(${subquery(columns, depth, pick(["in", "exists", "tied in"]))}${odds(5) ? ` OR ${anInt(columns)} = 2` : ""})`;
    return pick([
      `${anInt(columns)} > ${below(3)}`,
      `${pick(columns).sql} IS ${pick(["", "NOT", "NOT"])} NULL`,
      `${anInt(columns)} NOT IN (1, 4)`,
      `${anInt(columns)} BETWEEN 1 AND 5`,
    ]);
  }

  function windowed(columns) {
    const partition = odds(12) ? "" : `PARTITION BY ${some(columns, 2).map((c) => (odds(4) ? value([c]) : c).sql)}`;
    const call = pick(["rank()", "count(*)", `sum(${anInt(columns)})`, `min(${anInt(columns)})`]);
    if (call !== "rank()" && odds(4)) return `${call} OVER (${partition})`;
    const first = odds(3) ? anInt(columns) : exact(columns).length ? pick(exact(columns)).sql : anInt(columns);
    const order = `${first} ${pick(["", "", "DESC"])} ${pick(["", "", "NULLS FIRST"])}`;
    const frame = odds(6)
      ? `RANGE BETWEEN ${pick(["CURRENT ROW", "UNBOUNDED PRECEDING"])} AND UNBOUNDED FOLLOWING`
      : "";
    return `${call} OVER (${partition} ORDER BY ${order} ${frame})`;
  }

  /** Gives each item a name of its own, which is often another column's. */
  function named(items) {
    const free = [...NAMES];
    return items.map((item) => {
      const own = item.name && free.includes(item.name) && !odds(4);
      const name = own ? item.name : pick(free);
      free.splice(free.indexOf(name), 1);
      return { name, type: item.type, sql: own ? item.sql : `${item.sql} AS ${name}`, value: item.sql };
    });
  }

  // A group's -0.0 or 0.0 is either, so only whole numbers and text are grouped.
  const exact = (columns) => columns.filter(({ type }) => type !== "real");
  const exactValue = (columns) => {
    const one = value(exact(columns).length ? exact(columns) : [{ sql: "1 + 1", type: "int" }]);
    return one.type === "real" ? { sql: `(${one.sql})::BIGINT`, type: "int" } : one;
  };

  /** Aggregates whose stored values can be adjusted. Adding one leaves no -0.0 to tie with 0.0. */
  function plainTotal(columns) {
    const { sql, type } = pick(columns);
    const total = pick([
      { sql: "count(*)", type: "int" },
      { sql: `count(${sql})`, type: "int" },
      { sql: `sum(${anInt(columns)} - 2)`, type: "int" },
      { sql: `${pick(["min", "max"])}(${type === "real" ? `${sql} + 1` : sql})`, type },
      { sql: `${pick(["min", "max"])}(${anInt(columns)})`, type: "int" },
    ]);
    return odds(5) ? { ...total, sql: `${total.sql} FILTER (${anInt(columns)} > 2)` } : total;
  }

  function grouped(columns, tail, plain = odds(3)) {
    const shared = plain ? columns.filter(({ name }) => name !== "id") : columns;
    const keys = odds(15) ? [] : Array.from({ length: plain && !odds(4) ? 1 : 1 + below(2) }, () => exactValue(shared));
    const calls = [
      "count(*)",
      `sum(${anInt(columns)})::BIGINT`,
      `count(DISTINCT ${pick(columns).sql})`,
      `(2 * median(${anInt(columns)}))::BIGINT`,
    ];
    const totals = plain
      ? Array.from({ length: 1 + below(3) }, () => plainTotal(columns))
      : some(calls, 2).map((sql) => ({ sql, type: "int" }));
    const hidden = keys.length > 1 && odds(5);
    const spelt = keys.map(({ sql }) => sql);
    const by = hidden ? spelt : odds(15) ? `ROLLUP (${spelt})` : pick(["ALL", spelt, keys.map((_, i) => i + 1)]);
    if (keys.length && odds(8))
      totals.push({ sql: `rank() OVER (PARTITION BY ${keys[0].sql} ORDER BY count(*))`, type: "int" });
    const outputs = named([...(hidden ? keys.slice(1) : keys), ...totals]);
    const group = keys.length
      ? `GROUP BY ${by === "ALL" && totals.at(-1).sql.includes("OVER") ? spelt : by} ${odds(4) ? "HAVING count(*) > 1" : ""}`
      : "";
    return { sql: `SELECT ${outputs.map(({ sql }) => sql)} ${tail} ${group}`, columns: outputs };
  }

  /** Windows over one keyed table, in orders that leave no tie. */
  function numbered() {
    const table = pick(["a", "b"]);
    const columns = exact(tables[table]).map((column) => ({ ...column, sql: `n.${column.name}` }));
    const window = () => {
      const order = [...(odds(2) ? [pick(columns).sql] : []), "n.id"].map((sql) => `${sql} ${pick(["", "", "DESC"])}`);
      const call = pick(["row_number()", `sum(${anInt(columns)})`, `lead(${anInt(columns)})`]);
      const frame = call.startsWith("sum") ? pick(["ROWS UNBOUNDED PRECEDING", "ROWS 1 PRECEDING", ""]) : "";
      return `${call} OVER (PARTITION BY ${pick(["n.k % 2", "n.k % 2", "n.t"])} ORDER BY ${order} ${frame})::BIGINT`;
    };
    const windows = Array.from({ length: pick([1, 1, 2]) }, () => ({ sql: window(), type: "int" }));
    const outputs = named([...some(columns, 3), ...windows]);
    return { sql: `SELECT ${outputs.map(({ sql }) => sql)} FROM ${table} AS n`, columns: outputs };
  }

  function select(depth, totals = false) {
    if (!totals && odds(10)) return numbered();
    const from = fromClause(depth);
    const { columns } = from;
    const conditions = [...(from.where ?? []), ...(odds(2) ? [condition(columns, depth)] : [])];
    const tail = `FROM ${from.sql} ${conditions.length ? `WHERE ${conditions.join(" AND ")}` : ""}`;
    if (totals) return grouped(columns, tail, true);
    if (odds(4)) return grouped(columns, tail);
    if (odds(8) && !from.last && new Set(columns.map(({ name }) => name)).size === columns.length) {
      const changed = pick(columns);
      const star =
        changed.type === "int" && changed.name !== "u" ? `* REPLACE (${changed.name} // 2 AS ${changed.name})` : "*";
      const qualify = odds(3) ? `QUALIFY ${windowed(columns)} <= 2` : "";
      return { sql: `SELECT ${star} ${tail} ${qualify}`, columns, stamped: true };
    }
    const distinct = odds(7);
    const items = some(columns, 4).map((c) => (distinct ? exactValue([c]) : odds(3) ? value(columns) : c));
    if (odds(5)) items.push({ sql: `${windowed(columns)}::BIGINT`, type: "int" });
    if (odds(12)) items.splice(below(items.length), 0, { sql: `unnest([${anInt(columns)}, 2])`, type: "int" });
    if (depth > 0 && odds(12)) items.push({ sql: subquery(columns, depth, "scalar"), type: "int" });
    const outputs = named(items);
    const list = outputs.map(({ sql }) => sql);
    const qualify = odds(7) ? `QUALIFY ${windowed(columns)} <= 2` : "";
    const sorted = `ORDER BY ${outputs.map((_, i) => i + 1)}`;
    const ordered = exact(outputs).length === outputs.length;
    if (!distinct && ordered && odds(12))
      return {
        sql: `SELECT DISTINCT ON (${pick([1, outputs[0].name, anInt(columns).replace(/^\w$/, "1")])}) ${list} ${tail} ${sorted}`,
        columns: outputs,
      };
    return {
      sql: `SELECT ${distinct ? "DISTINCT" : ""} ${list} ${tail} ${qualify} ${ordered && odds(25) ? `${sorted} LIMIT 6` : ""}`,
      columns: outputs,
    };
  }

  function query(depth) {
    const first = select(depth);
    if (first.stamped || !odds(7)) return first;
    const other = source(depth - 1);
    const spare = { int: "3", text: "'a'", real: "2" };
    const list = first.columns.map(
      ({ name, type }) =>
        `${pick([...ofType(other.columns, type), ...(odds(4) || !ofType(other.columns, type).length ? [{ sql: spare[type] }] : [])]).sql} AS ${name}`,
    );
    const operators = [
      "UNION ALL",
      "UNION ALL",
      "UNION ALL BY NAME",
      ...(exact(first.columns).length === list.length ? ["UNION", "EXCEPT", "INTERSECT ALL"] : []),
    ];
    const operator = pick(operators);
    return {
      sql: `(${first.sql}) ${operator} (SELECT ${operator.includes("NAME") ? list.toReversed() : list} FROM ${other.sql})`,
      columns: first.columns,
    };
  }

  const { sql, columns } = ofTotals ? select(pick([0, 0, 0, 1]), true) : query(below(3));
  const head = ctes.length ? `WITH ${ctes.map((cte) => `${cte.name} AS (${cte.sql})`)} ` : "";
  const key = pick(columns);
  if (ofTotals || key.type !== "int" || !odds(4)) return { sql: head + sql, columns };
  return {
    sql: `${head}SELECT coalesce(${key.name}, -1) AS k, count(*) AS v FROM (${sql}) GROUP BY 1`,
    columns: [
      { name: "k", type: "int" },
      { name: "v", type: "int" },
    ],
    key: "k",
  };
}
