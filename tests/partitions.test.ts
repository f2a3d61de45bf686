import { expect, test } from "bun:test";
import { Project, useHarness } from "./harness.ts";
import { workbook } from "./workbooks.ts";

useHarness();

test("folders named like year=2026 become columns, in every format", async () => {
  const project = new Project();
  const folders = [
    "day=2026-01-31/month=01/state=01/zip=02134/town=S%C3%A3o Paulo/id=0",
    "day=2026-12-01/month=12/state=06/zip=10001/town=__HIVE_DEFAULT_PARTITION__/id=0",
  ];
  for (const [i, folder] of folders.entries()) {
    const path = `files/${folder}/x=1`;
    project.write(`${path}.csv`, `id,\n${i + 1},\n`);
    project.write(`${path}.ndjson`, `{"id":${i + 1}}\n`);
    project.write(`${path}.xlsx`, workbook({ a: [["id"], [i + 1]] }));
    await project.croft(["query", `SELECT ${i + 1}::BIGINT AS id`, "--output", `${path}.parquet`]);
  }
  const names = ["csv", "ndjson", "xlsx", "parquet"].flatMap((ending) => {
    const options = `file: "files/**/*.${ending}", partitions: true, key: ["id", "month"]`;
    project.ingest(ending, options);
    project.ingest(`${ending}_mapped`, `${options}, map: (row) => (row.month > 0 ? row : null)`);
    return [ending, `${ending}_mapped`];
  });
  project.ingest("unasked", 'file: "files/**/*.csv"');
  project.ingest("declined", 'file: "files/**/*.csv", partitions: false');
  project.ingest("pinned", 'file: "files/**/*.parquet", partitions: true, columns: { month: "TINYINT" }');
  project.ingest("spelt", 'file: "files/**/*.csv", partitions: true, columns: { month: "text" }');

  const { problems } = await project.run();
  expect(problems.filter(({ details }) => !["zip", "state"].includes(details?.column))).toMatchObject([
    {
      code: "PARTITIONS_IGNORED",
      severity: "info",
      asset: "unasked",
      message: expect.stringContaining("`zip`, `town`,"),
    },
  ]);
  expect(await project.types("unasked")).toEqual({ id: "BIGINT" });
  expect((await project.types("pinned")).month).toBe("TINYINT");
  expect(await project.value("SELECT min(month) FROM spelt")).toBe("01");
  for (const name of names)
    expect(await project.rows(`SELECT id, day + 1, month, state, zip, town FROM ${name} ORDER BY id`), name).toEqual([
      [1, "2026-02-01", 1, "01", "02134", "São Paulo"],
      [2, "2026-12-02", 12, "06", "10001", null],
    ]);
});
