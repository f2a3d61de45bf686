// JSON, NDJSON, text and Parquet files.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Project, useHarness } from "./harness.ts";
import { column, expectCases, expectFiles, unreadable } from "./tables.ts";

useHarness();

const TWO = { columns: "a BIGINT", rows: column("1", "2") };

test("JSON loads as it is written", () =>
  expectFiles(new Project(), "ndjson", {
    lines: { file: '\ufeff{"a":1}\r\n\r\n  {"a":2}', ...TWO },
    listed: { file: '[\n  {\n    "a": 1\n  },\n  {"a": 2}\n]\n', ending: "json", ...TWO },
    zipped: { file: Bun.gzipSync('{"a":1}\n{"a":2}\n'), ending: "jsonl.gz", ...TWO },
    single: { file: '{"a": {"b" : [1.10, 1e400, "x y"]}}', ending: "json", rows: column('{"b":[1.10,1e400,"x y"]}') },
    envelope: { file: '{"data": [{"a":1}]}', ending: "json", codes: ["SUSPECT_ROW"], says: ["`map`"] },
    opened: { file: '{"data": [{"a":1}, {"a":2}]}', ending: "json", options: "map: (file) => file.data", ...TWO },
    escapes: { file: String.raw`{"caf\u00e9":"\ud83d\ude00\t\"\/"}`, columns: "café VARCHAR", rows: column('😀\t"/') },
    repeated: { file: '{"a":1,"a":2}', codes: ["COLUMN_NAME_COLLISION"], rows: [["1", "2"]] },
    digits: { file: '{"a":1234567890123456.78}', codes: ["MIXED_TYPES"], rows: column("1234567890123456.78") },
    mapped: {
      file: '{"id":12345678901234567891,"d":"01/02/2026"}\n{"id":2}',
      options: "map: (r) => (r.d ? r : null)",
      codes: ["TEXT_LOOKS_TYPED"],
      rows: [["12345678901234567891", "01/02/2026"]],
    },
    mapped_digits: {
      file: '{"a":1234567890123456.78,"b":1234567890123456.79,"o":[1.00000000000000000001,"1"]}',
      options: 'map: ({ a, b, o }) => ({ a, b, o, n: 1 }), columns: { a: "DECIMAL(18,2)", b: "DECIMAL(18,2)" }',
      rows: [["1234567890123456.78", "1234567890123456.79", '[1.00000000000000000001,"1"]', "1"]],
    },
    mapped_twins: {
      file: '{"a":[1234567890123456.78,1234567890123456.79]}',
      options: "map: (r) => r",
      fails: true,
      codes: ["UNSERIALIZABLE_VALUE"],
      says: ["1234567890123456.79"],
    },
    page: {
      file: " 2026-01-01\n\nline two\n",
      ending: "md",
      columns: "text VARCHAR",
      rows: column(" 2026-01-01\n\nline two\n"),
    },
    dated: { file: "2026-01-01", ending: "txt", columns: "text VARCHAR" },
    blank: { file: "\n", codes: ["FILE_UNREADABLE"], says: ["is empty"] },
    no_rows: { file: "[]", ending: "json" },
    deepest: { file: `{"a":${"[".repeat(256)}${"]".repeat(256)}}`, columns: "a JSON" },
  }));

test("broken JSON fails with its line", () =>
  expectFiles(new Project(), "ndjson", {
    comma: { file: '{"a":1}\n{"a":2,}\n', ...unreadable, line: 2 },
    cut_line: { file: '{"a":1}\n{"a":2\n{"a":3}\n', ...unreadable, line: 2 },
    cut_value: { file: '{"a":1}\n{"a":[1,\n{"a":3}\n{"a":4}\n', ...unreadable, line: 2, says: ["cut short"] },
    cut_file: { file: '[{"a":1},\n{"a":2}', ending: "json", ...unreadable, line: 2, says: ["cut short"] },
    bigint: { file: '{"a":1n}\n', ...unreadable },
    scalars: { file: "[\n1, 2]", ending: "json", fails: true, codes: ["ROW_NOT_OBJECT"], line: 2 },
    deep: { file: `{"a":${"[".repeat(100_000)}`, fails: true, codes: ["LIMIT_EXCEEDED"], says: ["256"] },
    vast: {
      file: Bun.gzipSync(`{"a":"${"x".repeat(65 << 20)}"}`),
      ending: "json.gz",
      fails: true,
      codes: ["LIMIT_EXCEEDED"],
      says: ["64 MiB"],
    },
    nameless: { file: "{}", ending: "dat", ...unreadable, says: ["format"] },
  }));

test("Parquet keeps its types", async () => {
  const project = new Project();
  const write = (name, select) => project.croft(["query", select, "--output", `files/${name}.parquet`]);
  project.write("files/in/c.csv", "n,extra\n3,x\n");
  await write(
    "typed",
    `SELECT 1::SMALLINT AS "Small one", 0.1::FLOAT AS f, 1234567890123456.78::DECIMAL(20,2) AS money, '2026-01-01' AS looks,
       TIMESTAMPTZ '2026-01-01 10:00:00.000001Z' AS at, '\\xAA'::BLOB AS raw, [{'k': 1}] AS nested, NULL::DATE AS never, 'nan'::DOUBLE AS odd`,
  );
  await write("in/a", "SELECT 1::INTEGER AS n");
  await write("in/b", "SELECT 7::INTEGER AS n");
  await write("in/d", "SELECT 2.5::DOUBLE AS N");
  await write("real1", "SELECT 1.5::FLOAT AS f");
  await write("real2", "SELECT 1.1::DOUBLE AS f");
  const bytes = readFileSync(project.path("files/typed.parquet"));
  project.write("files/cut.parquet", bytes.subarray(0, -20));
  project.write("outside [1].parquet.gz", Bun.gzipSync(bytes));

  await write("wide", "SELECT 1.5::DECIMAL(38,2) AS price");
  const wide = readFileSync(project.path("files/wide.parquet"), "latin1");
  project.write("files/wide.parquet", Buffer.from(wide.replaceAll("\x15\x04\x15\x4c", "\x15\x04\x15\x4e"), "latin1")); // 39 digits

  project.ingest("wide", 'file: "files/wide.parquet"');
  project.ingest("typed", 'file: "files/typed.parquet"');
  project.ingest("zipped", 'file: "outside*.gz"');
  project.ingest("mapped", 'file: "files/typed.parquet", map: (r) => r');
  project.ingest("several", 'file: "files/in/*"');
  project.ingest("pinned", 'file: "files/in/*.parquet", columns: { n: "BIGINT" }');
  project.ingest("reals", 'file: "files/real*"');
  project.ingest("cut", 'file: "files/cut.parquet"');
  const typed = {
    columns:
      "Small_one SMALLINT, f FLOAT, money DECIMAL(20,2), looks VARCHAR, at TIMESTAMPTZ, raw BLOB, nested JSON, never DATE, odd DOUBLE",
    rows: [
      [
        "1",
        "0.1",
        "1234567890123456.78",
        "2026-01-01",
        "2026-01-01 10:00:00.000001+00",
        "\\xAA",
        '[{"k":1}]',
        null,
        "nan",
      ],
    ],
  };
  const run = await expectCases(project, {
    typed,
    zipped: typed,
    mapped: typed,
    several: {
      columns: "n DOUBLE, extra VARCHAR",
      rows: [
        ["1.0", null],
        ["7.0", null],
        ["3.0", "x"],
        ["2.5", null],
      ],
    },
    pinned: { fails: true, codes: ["TYPE_PIN_VIOLATION"], says: ["2.5 (row 1 of files/in/d.parquet)"] },
    reals: { columns: "f DOUBLE", rows: column("1.5", "1.1") },
    cut: unreadable,
    wide: { ...unreadable, says: ["`price`", "39 digits"] },
  });
  expect(await project.rows("SELECT _file FROM several")).toEqual(
    column(...["a.parquet", "b.parquet", "c.csv", "d.parquet"].map((name) => `files/in/${name}`)),
  );
  expect(run.problem("FILE_UNREADABLE").file).toBe("files/cut.parquet");
});
