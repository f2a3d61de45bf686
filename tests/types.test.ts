// The types of columns: new ones, pinned ones, those that pass through a transform, and over several loads.
import { expect, test } from "bun:test";
import { Project, useHarness } from "./harness.ts";
import { column, expectCases, expectYields, readTables } from "./tables.ts";

useHarness();

/** The source of rows with these values in `v`. */
const values = (list) => `[${list}].map((v) => ({ v }))`;
const mixed = { codes: ["MIXED_TYPES"], columns: "v VARCHAR" };
const violation = { fails: true, codes: ["TYPE_PIN_VIOLATION"] };
const conflict = { fails: true, codes: ["TYPE_CONFLICT"] };
const pin = (type, list, more) => ({ yields: values(list), options: `columns: { v: "${type}" }`, ...more });
const formatted = (type, format, list, more) => ({
  yields: values(list),
  options: `columns: { v: { type: "${type}", format: "${format}" } }`,
  ...more,
});

test("a new column's type holds all of its values exactly", () =>
  expectYields(new Project({ timezone: "Europe/Berlin" }), {
    integers: {
      yields: values("1, 2 ** 60, -(2n ** 63n)"),
      columns: "v BIGINT",
      rows: column("1", `${2n ** 60n}`, `${-(2n ** 63n)}`),
    },
    huge: { yields: values("1, 2n ** 64n + 1n"), columns: "v HUGEINT", rows: column("1", `${2n ** 64n + 1n}`) },
    doubles: {
      yields: values("1, 0.1 + 0.2, 5e-324, 1e300, -0, NaN, -Infinity"),
      columns: "v DOUBLE",
      rows: column("1.0", "0.30000000000000004", "5e-324", "1e+300", "-0.0", "nan", "-inf"),
    },
    rounding: { yields: values("0.5, 2n ** 53n + 1n"), ...mixed, says: ["9007199254740993", "DECIMAL(38,1)"] },
    texts: {
      yields: values('"02134", "7", "2026-02-30", "", "a\\0\\n😀"'),
      rows: column("02134", "7", "2026-02-30", "", "a\0\n😀"),
    },
    times: {
      yields: values('"2026-01-01", "2026-01-01T10:00:00.123456"'),
      rows: column("2026-01-01 00:00:00", "2026-01-01 10:00:00.123456"),
    },
    instants: {
      yields: values('"2026-07-01", "2026-01-01T10:00:00-05:00", new Date(0)'),
      columns: "v TIMESTAMPTZ",
      rows: column("2026-07-01 00:00:00+02", "2026-01-01 16:00:00+01", "1970-01-01 01:00:00+01"),
    },
    offsets: { yields: values('"2026-01-01T10:00:00Z", "2026-01-01T10:00:00"'), ...mixed, says: ["no offset"] },
    nanos: { yields: values('"2026-01-01T10:00:00.123456789Z"'), ...mixed, says: ["microseconds"] },
    nested: {
      yields: values("{ b: 2n ** 70n, a: [1.5, null] }, []"),
      columns: "v JSON",
      rows: column(`{"b":${2n ** 70n},"a":[1.5,null]}`, "[]"),
    },
    bytes: { yields: values("new Uint8Array([0, 255])"), columns: "v BLOB", rows: column("\\x00\\xFF") },
    mix: {
      yields: values('1, 2, "many", true, {}'),
      ...mixed,
      says: ['"many" (row 3'],
      rows: column("1", "2", "many", "true", "{}"),
    },
    guessed: {
      yields: "[{ closed_at: null, is_open: null, note: null }]",
      columns: "closed_at TIMESTAMPTZ, is_open BOOLEAN, note VARCHAR",
    },
    no_fields: { yields: "[{}, { v: undefined }]", fails: true, codes: ["ROW_NOT_OBJECT"], says: ["2 rows"] },
    no_rows: {
      yields: "[]",
      options: 'key: "id", columns: { total: "DECIMAL(9,2)" }',
      columns: "id BIGINT, total DECIMAL(9,2)",
      rows: [],
    },
    cut_emoji: { yields: values('"😀".slice(0, 1)'), fails: true, codes: ["UNSERIALIZABLE_VALUE"], says: ["row 1"] },
  }));

test("a pin takes what it holds exactly, and refuses the rest", () =>
  expectYields(new Project({ timezone: "Europe/Berlin" }), {
    money: pin("DECIMAL(18,2)", '19.99, "-1234567890123456.78", 1e3', {
      rows: column("19.99", "-1234567890123456.78", "1000.00"),
    }),
    cents: pin("DECIMAL(18,2)", "1, 19.999", { ...violation, says: ["19.999 (row 2"] }),
    small: pin("TINYINT", "127, 128", { ...violation, says: ["128"] }),
    hex: pin("BIGINT", '"0x10"', violation),
    zip: pin("BIGINT", '"02134"', violation),
    rounded: pin("DOUBLE", "2n ** 53n + 1n", violation),
    drops_offset: pin("TIMESTAMP", '"2026-01-01T10:00:00+02:00"', violation),
    clock: pin("DATE", '"2026-01-01T10:00:00"', violation),
    zoned: pin("TIMESTAMPTZ", '"2026-07-01T10:00:00"', { rows: column("2026-07-01 10:00:00+02") }),
    skipped_hour: pin("TIMESTAMPTZ", '"2026-03-29T02:30:00"', violation),
    short_year: formatted("DATE", "%d.%m.%Y", '"1.1.0001", "1.1.1850", "31.01.24"', { ...violation, says: ["(row 3"] }),
    word: formatted("DATE", "%d.%m.%Y", '"infinity"', violation),
    skipped_in_format: formatted("TIMESTAMPTZ", "%d.%m.%Y %H:%M", '"25.10.2026 02:30", "29.03.2026 02:30"', {
      ...violation,
      says: ["(row 2"],
    }),
    zones: formatted("TIMESTAMPTZ", "%Y %H %Z", '"2026 10 UTC", "2026 10 Asia/Tokyo", "2026 10 EST", "2026 10 BST"', {
      ...violation,
      says: ["(row 4", "%z"],
    }),
    as_text: pin("VARCHAR", '"2026-01-01", 5', { columns: "v VARCHAR" }),
    embedding: pin("FLOAT[2]", "[0.123456789, 1], null, new Float32Array([2, 3])", {
      rows: column("[0.12345679, 1.0]", null, "[2.0, 3.0]"),
    }),
    short_embedding: pin("FLOAT[3]", "[1, 2]", { ...violation, says: ["exactly 3", "[1,2]"] }),
    lists: pin("INTEGER[][]", "[[1, null], []], null, [null]", { rows: column("[[1, NULL], []]", null, "[NULL]") }),
    list_fraction: pin("INTEGER[]", "[1.5]", violation),
    record: pin("STRUCT(a int, b uuid[])", `{ a: 1, b: ["${"0".repeat(32)}"] }, {}`, {
      columns: "v STRUCT(a INTEGER, b UUID[])",
    }),
    record_extra: pin("STRUCT(a int)", "{ a: 1, b: 2 }", violation),
    uuid: pin("UUID", '"nothing"', { ...violation, says: ['"nothing" (row 1'] }),
    time_offset: pin("TIME", '"10:00:00+02"', violation),
    slip: {
      yields: "[{ amount: 1 }]",
      options: 'columns: { amont: "DOUBLE" }',
      codes: ["UNKNOWN_COLUMN"],
      says: ["`amount`?"],
    },
  }));

test("a pin or a CSV option that makes no sense is refused before anything runs", async () => {
  const project = new Project();
  const hints = {
    'columns: { v: "DECIMALL(9,2)" }': "`DECIMAL`?",
    'columns: { v: "DECIMAL(40,2)" }': "at most 38",
    'columns: { v: "INT); DROP TABLE t; --" }': "not the name of a type",
    'columns: { v: { type: "DATE", fromat: "%d" } }': "`format`?",
    'columns: { v: { type: "DATE", format: "dd.mm.yyyy" } }': "%d.%m.%Y",
    'csv: { delimeter: ";" }': "`delimiter`?",
    'csv: { encoding: "latin1//IGNORE" }': "iconv -l",
    "csv: { skip: -1 }": "0 or more",
    'format: "parqet"': "`parquet`?",
  };
  for (const [i, options] of Object.keys(hints).entries()) project.ingest(`a${i}`, `file: "files/a.csv", ${options}`);
  const { problems } = await project.croft(["validate"], 2);
  for (const [i, hint] of Object.values(hints).entries()) {
    const problem = problems.find((one) => one.asset === `a${i}`);
    expect(`${problem.code} ${problem.message} ${problem.hint}`).toStartWith("ASSET_INVALID");
    expect(`${problem.message} ${problem.hint}`).toContain(hint);
  }
});

test("later loads widen a column only if no value changes", async () => {
  const project = new Project({ timezone: "Europe/Berlin" });
  const append = 'incremental: "n", write: "append"';
  const load = (n, list, more = {}) => ({
    yields: `[${list}].map((v) => ({ n: ${n}, v }))`,
    unordered: true,
    ...more,
    options: `${append}, ${more.options ?? ""}`,
    rows: more.rows?.map((value, i) => [`${i + 1}`, value]),
  });
  const widened = { codes: ["TYPE_WIDENED"] };
  const steps = {
    to_double: ["8", "2.25", { ...widened, rows: ["8.0", "2.25"] }],
    to_huge: ["8", "2n ** 64n", { ...widened, rows: ["8", `${2n ** 64n}`] }],
    to_instant: [
      '"2026-07-01"',
      '"2026-01-01T10:00:00Z"',
      { ...widened, rows: ["2026-07-01 00:00:00+02", "2026-01-01 11:00:00+01"] },
    ],
    stays_double: ["0.5", "2", { rows: ["0.5", "2.0"] }],
    stays_text: ['"x"', '"2026-01-01T10:00:00Z"', { rows: ["x", "2026-01-01T10:00:00Z"] }],
    provisional: ["null", "true", { columns: "n BIGINT, v BOOLEAN", rows: [null, "true"] }],
    not_provisional: ["1", "null", { columns: "n BIGINT, v BIGINT" }],
    stored_rounds: ["2n ** 53n + 1n", "0.5", { ...conflict, says: ["stored value 9007199254740993", "DECIMAL(38,1)"] }],
    new_rounds: ["0.5", "2n ** 53n + 1n", conflict],
    words: ["8", '"many"', { ...conflict, says: ['columns: { v: "VARCHAR" }'], rows: ["8"] }],
    into_text: ['"many"', "8", { codes: ["MIXED_TYPES"], rows: ["many", "8"] }],
    no_offset: ['"2026-01-01T10:00:00Z"', '"2026-01-01T10:00:00"', conflict],
    an_offset: ['"2026-01-01T10:00:00"', '"2026-01-01T10:00:00Z"', conflict],
    pin_text: ["8", '"many"', { options: 'columns: { v: "VARCHAR" }', rows: ["8", "many"] }],
    pin_money: [
      "1234567.1",
      "2",
      { options: 'columns: { v: "DECIMAL(38,18)" }', rows: [`1234567.1${"0".repeat(17)}`, `2.${"0".repeat(18)}`] },
    ],
    pin_stored: [
      "19.999",
      "2",
      { options: 'columns: { v: "DECIMAL(9,2)" }', ...violation, says: ["stored value 19.999"] },
    ],
    pin_stored_text: ['"1.5"', "2", { options: 'columns: { v: "BIGINT" }', ...violation }],
    pin_digits: ['"1.50"', "2", { options: 'columns: { v: "DOUBLE" }', rows: ["1.5", "2.0"] }],
    pin_format: [
      '"25.01.2026"',
      "null",
      { options: 'columns: { v: { type: "DATE", format: "%d.%m.%Y" } }', rows: ["2026-01-25", null] },
    ],
    pin_vector: ["[0.1, 2]", "[3, 4]", { options: 'columns: { v: "FLOAT[2]" }', rows: ["[0.1, 2.0]", "[3.0, 4.0]"] }],
  };
  const each = (make) => Object.fromEntries(Object.entries(steps).map(([name, step]) => [name, make(step)]));
  await expectYields(
    project,
    each(([first]) => load(1, first, { codes: /^"[\d.]+"$/.test(first) ? ["TEXT_LOOKS_TYPED"] : [] })),
  );
  await expectYields(
    project,
    each(([, second, outcome]) => load(2, second, outcome)),
  );
});

test("text that spells numbers or dates gets one note, whose pin converts it", async () => {
  const project = new Project();
  const spelled = {
    whole: [["7", "-12"], '"BIGINT"', ["7", "-12"]],
    money: [["12.50", "3"], '"DECIMAL(18,2)"', ["12.50", "3.00"]],
    long: [["12345678901234567890"], '"HUGEINT"', ["12345678901234567890"]],
    day_first: [["01/03/2026", "13/3/2026"], '"%d/%m/%Y"', ["2026-03-01", "2026-03-13"]],
    month_first: [["03/01/26", "03/13/26"], '"%m/%d/%y"', ["2026-03-01", "2026-03-13"]],
    either: [["01/03/2026"], '"%m/%d/%Y"', ["2026-03-01"]],
    named: [["May 1, 2026", "June 2, 2026"], '"%B %d, %Y"', ["2026-05-01", "2026-06-02"]],
    clock: [["1/31/2026, 9:05:00 PM"], '"TIMESTAMP"', ["2026-01-31 21:05:00"]],
    mail: [["Mon, 02 Mar 2026 09:05:00 GMT"], '"TIMESTAMPTZ"', ["2026-03-02 09:05:00+00"]],
    colon: [["13/03/2026 09:05:00 +01:00"], "%z", ["2026-03-13 08:05:00+00"]],
    short_year: [["13-Mar-26"], '"%d-%b-%y"', ["2026-03-13"]],
    weekday: [["Friday, March 13, 2026"], '"%A, %B %d, %Y"', ["2026-03-13"]],
    date_string: [["Fri Mar 13 2026"], '"%a %b %d %Y"', ["2026-03-13"]],
    fraction: [["2026/03/13 10:00:00.125"], ".%f", ["2026-03-13 10:00:00.125"]],
    tight: [["3/13/2026 9:05PM"], "%M%p", ["2026-03-13 21:05:00"]],
    shifted: [["2026-03-02 09:05:00 +0100"], "%z", ["2026-03-02 08:05:00+00"]],
  };
  const plain = {
    codes: ["02134", "10001"],
    words: ["12", "many"],
    versions: ["1.2.10"],
    grouped: ["1,200.50"],
    no_such_day: ["01/03/2026", "31/02/2026"],
    two_orders: ["13/01/2026", "01/13/2026"],
  };
  const cases = (table, make) =>
    Object.fromEntries(Object.entries(table).map(([name, one]) => [name, make(one, name)]));
  const yields = (texts) => values(JSON.stringify(texts).slice(1, -1));
  const first = await expectYields(project, {
    ...cases(spelled, ([texts, pin]) => ({
      yields: yields(texts),
      codes: ["TEXT_LOOKS_TYPED"],
      says: [pin],
      rows: column(...texts),
    })),
    ...cases(plain, (texts) => ({ yields: yields(texts) })),
  });
  await expectYields(project, { money: { yields: yields(["4.25", "5"]) } });

  const pinFor = (name) => first.problems.find(({ asset }) => asset === name).hint.match(/`(columns: .*?)`/)[1];
  await expectYields(
    project,
    cases(spelled, ([texts, , rows], name) => ({
      yields: yields(texts),
      options: pinFor(name),
      rows: column(...rows.toSorted()),
      unordered: true,
    })),
  );
});

test("fields keep their columns from load to load", async () => {
  const project = new Project();
  const options = 'key: "id", incremental: "id"';
  await expectYields(project, {
    t: { yields: '[{ id: 1, Name: "a", "a b": 1, "a-b": 2, gone: 7 }]', options, codes: ["COLUMN_NAME_COLLISION"] },
  });
  await expectYields(project, {
    t: {
      yields: '[{ "a-b": 4, NAME: "b", ID: 1, a_b_2: 5 }]',
      options,
      codes: ["COLUMN_STOPPED_ARRIVING", "COLUMN_NAME_COLLISION"],
      columns: "id BIGINT, Name VARCHAR, a_b BIGINT, a_b_2 BIGINT, gone BIGINT, a_b_2_2 BIGINT",
      rows: [["1", "b", "1", "4", "7", "5"]],
    },
  });
});

test("an input's types pass through a transform when the values fit them", async () => {
  const project = new Project({ timezone: "America/New_York" });
  const row = `1::INTEGER AS i, 255::UTINYINT AS u, 0.1::FLOAT AS f, 2::DOUBLE AS d, 12.5::DECIMAL(9,2) AS narrow,
    -1234567890123456789012.5::DECIMAL(38,4) AS wide, 2::HUGEINT AS h, '2026-03-01' AS looks, 'infinity'::DATE AS forever,
    '2026-03-01 10:00:00.123456789'::TIMESTAMP_NS AS ns, TIMESTAMPTZ '2026-03-01 10:00:00Z' AS tz, TIME '10:30:00' AS t,
    INTERVAL 3 DAY AS span, uuid '00000000-0000-0000-0000-000000000001' AS id, 'b'::ENUM('a', 'b') AS e, '\\xAA'::BLOB AS b,
    ['x', NULL] AS l, [0.1, 2]::FLOAT[2] AS v, {'n': 1, 'at': [DATE '2026-01-02'], 'raw': '\\x00'::BLOB} AS s,
    MAP {1: 'one'} AS m, '"scalar"'::JSON AS scalar, '{"login":"ada"}'::JSON AS who, NULL::SMALLINT AS nothing`;
  project.sql("source", `SELECT ${row} FROM range(3000)`);
  const transform = (name, output) =>
    project.transform(
      name,
      `inputs: ["source"], async *rows({ rows }) { for await (const r of rows("source")) yield ${output}; }`,
    );
  transform("same", "{ ...r }");
  transform(
    "changed",
    "{ i: 2 ** 40, narrow: 0.125, looks: 5, tz: r.tz.slice(0, 10), span: '5', l: [1], who: r.who.login }",
  );
  await expectCases(project, {
    same: {},
    changed: {
      codes: ["TEXT_LOOKS_TYPED"],
      columns: "i BIGINT, narrow DOUBLE, looks BIGINT, tz DATE, span VARCHAR, l JSON, who VARCHAR",
    },
  });
  const { source, same } = await readTables(project, ["source", "same"]);
  expect(same).toEqual(source);
});
