// Parquet files that DuckDB alone would read wrongly. tests/formats.test.ts has the ordinary ones.
import { test } from "bun:test";
import { Project, useHarness } from "./harness.ts";
import { int64, int96, PHYSICAL, parquetFile } from "./parquet_writer.ts";
import { column, expectCases, expectFiles, unreadable } from "./tables.ts";

useHarness();

const collision = { codes: ["COLUMN_NAME_COLLISION"] };
const numbers = (row, within) =>
  parquetFile(
    Object.entries(row).map(([name, value]) => ({ name, values: [int64(value)] })),
    within,
  );

test("columns that differ only by case keep their values, in any order", async () => {
  const project = new Project();
  project.write("files/both/1.parquet", numbers({ id: 1, ID: 2 }));
  project.write("files/both/2.parquet", numbers({ ID: 20, id: 10 }));
  project.ingest("paired", 'file: "files/both/*"');
  project.ingest("mapped", 'file: "files/both/*", map: (r) => ({ small: r.id, large: r.ID })');
  const rows = [
    ["1", "2"],
    ["10", "20"],
  ];
  await expectCases(project, { paired: { ...collision, columns: "id BIGINT, ID_2 BIGINT", rows }, mapped: { rows } });

  await expectFiles(project, "parquet", {
    numbered: { file: numbers({ id: 1, ID_1: 2 }) },
    nested: { file: numbers({ k: 1, K: 2 }, "s"), ...collision, says: ["inside `s`", "`K`"] },
  });
  await expectFiles(project, "parquet", {
    numbered: { file: numbers({ ID: 20, id: 10 }), ...collision, columns: "id BIGINT, ID_1 BIGINT", rows: [rows[1]] },
  });
});

test("a page that fails its checksum is damage, and an encoding that DuckDB lacks is not", () => {
  const sound = parquetFile([
    { name: "a", values: [1, 2].map(int64) },
    { name: "b", values: [3, 123456789].map(int64) },
  ]);
  const flipped = Buffer.from(sound);
  flipped[sound.indexOf(int64(123456789))] ^= 1;
  const partly = parquetFile([{ name: "a", values: [1, 123456789].map(int64), firstChecksum: false }]);
  partly[partly.indexOf(int64(123456789))] ^= 1;
  const BIT_PACKED = 4;
  return expectFiles(new Project(), "parquet", {
    sound: {
      file: sound,
      rows: [
        ["1", "3"],
        ["2", "123456789"],
      ],
    },
    flipped: { file: flipped, ...unreadable, says: ["`b`", "checksum"] },
    partly: { file: partly, ...unreadable, says: ["checksum"] },
    encoded: {
      file: parquetFile([{ name: "a", values: [int64(1)], encoding: BIT_PACKED }]),
      ...unreadable,
      says: ["DuckDB does not read it"],
    },
    hollow: { file: "", ...unreadable, says: ["cut short"] },
  });
});

test("an INT96 loads exactly, or is named", () => {
  const DAY_OF_1970 = 2440588;
  const times = (value, within) =>
    parquetFile([{ name: "t", type: PHYSICAL.INT96, values: [int96(DAY_OF_1970, 1000), value] }], within);
  const named = { says: ["row 2 of", "INT96"] };
  const imprecise = { codes: ["PRECISION_LOST"], ...named };
  // Spark's own arithmetic overflows in the year 290000, and it writes a negative day.
  const bySpark = int96(-105862232, -32509551616000);
  // 2^64 microseconds after a day in 2024.
  const fullCircle = int96(DAY_OF_1970 + 20000 + 213503982, 0);
  return expectFiles(new Project(), "parquet", {
    open_ended: { file: times(int96(5373484, 0)), rows: column("1970-01-01 00:00:00.000001", "9999-12-31 00:00:00") },
    wrapped: { file: times(int96(200_000_000, 0)), ...unreadable, ...named },
    by_spark: { file: times(bySpark), ...unreadable, ...named },
    full_circle: { file: times(fullCircle), ...unreadable, ...named },
    distant: { file: times(int96(50_000_000, 0)), ...imprecise },
    nanos: { file: times(int96(DAY_OF_1970, 1001)), ...imprecise },
    member: { file: times(int96(5373484, 0), "s"), columns: "s JSON" },
    member_wrapped: { file: times(bySpark, "s"), ...unreadable, ...named },
    member_circle: { file: times(fullCircle, "s"), ...unreadable, ...named },
    member_nanos: { file: times(int96(DAY_OF_1970, 1001), "s"), ...imprecise },
  });
});

test("`map` narrows no DOUBLE into a FLOAT", async () => {
  const project = new Project();
  const write = (name, value) => project.croft(["query", `SELECT ${value} AS f`, "--output", `files/${name}.parquet`]);
  const options = 'file: "files/*.parquet", map: (r) => r';
  project.ingest("later", `${options}, incremental: true`);
  project.write("files/.keep", "");
  await write("1", "1.5::FLOAT");
  await expectCases(project, { later: { columns: "f FLOAT" } });

  await write("2", "1.1::DOUBLE");
  project.ingest("together", options);
  const exact = { columns: "f DOUBLE", rows: column("1.5", "1.1") };
  await expectCases(project, { together: exact, later: { ...exact, codes: ["TYPE_WIDENED"] } });
});
