// Files of enough rows and bytes for several threads, each of which begins in the middle of one.
import { expect, test } from "bun:test";
import { Project, useHarness } from "./harness.ts";
import { expectFiles } from "./tables.ts";

useHarness();

const MANY = 250_000;
const THREADS = { threads: 3 };
const PAD = "x".repeat(30);
const range = (first, end) => Array.from({ length: end - first }, (_, i) => first + i);

const noteOf = (i) => [`two\r\nlines, "${i}"`, `\ufeffé${i}`, "", `PK\x03\x04${i}`, `${i}\nx`][i % 5];
const NOTE_SQL = `['two' || chr(13) || chr(10) || 'lines, "' || id || '"', chr(65279) || 'é' || id, NULL,
  'PK' || chr(3) || chr(4) || id, id || chr(10) || 'x'][id % 5 + 1]`;

function csvOf(ids) {
  const quoted = (text) => (text.includes("\n") ? `"${text.replaceAll('"', '""')}"` : text);
  const lines = ids.map((i) => `${quoted(noteOf(i))},${i},${i / 2},${PAD}${i % 1000 === 879 ? "\r\n" : ""}`);
  return `\ufeffnote,id,half,pad\r\n${lines.join("\r\n")}\r\n`;
}

test("every value keeps its place, whatever line breaks stand in quotes or between rows", async () => {
  const project = new Project(THREADS);
  const recordOf = (id) => ({ note: noteOf(id) || null, id, half: id / 2 });
  const edges = [0, 100_001, 100_001, 122_000, 125_000, MANY];
  project.write("files/whole.csv", csvOf(range(0, MANY)));
  project.write("files/array.json", JSON.stringify(range(0, MANY).map(recordOf), null, 1));
  for (const i of range(1, edges.length)) project.write(`files/parts/${i}.csv`, csvOf(range(edges[i - 1], edges[i])));
  project.ingest("whole", 'file: "files/whole.csv", key: "id"');
  project.ingest("listed", 'file: "files/array.json"');
  project.ingest("parts", 'file: "files/parts/*.csv"');
  await project.run();

  const right = `id = rowid AND note IS NOT DISTINCT FROM ${NOTE_SQL} AND half = id / 2`;
  const counts = ["whole", "listed", "parts"].map((name) => `SELECT count(*), count(*) FILTER (${right}) FROM ${name}`);
  expect(await project.rows(counts.join(" UNION ALL "))).toEqual(counts.map(() => [MANY, MANY]));
  expect(await project.rows("SELECT _file, min(id) FROM parts GROUP BY ALL ORDER BY ALL")).toEqual(
    [1, 3, 4, 5].map((i) => [`files/parts/${i}.csv`, edges[i - 1]]),
  );

  project.write("files/whole.csv", `${project.read("files/whole.csv")}later,7,3.5\r\n`);
  expect((await project.run(["whole"])).counts("whole")).toEqual([0, 1, 0]);
});

test("a value far down a file has its say, and is named with its line", async () => {
  const project = new Project(THREADS);
  const lines = (odd, line) =>
    `${range(0, MANY)
      .map((i) => odd[i] ?? line(i))
      .join("\n")}\n`;
  const csv = (odd) => `n,pad\n${lines(odd, () => `1,${PAD}${PAD}`)}`;
  await expectFiles(project, "csv", {
    mixed: { file: csv({ 200000: "one,x" }), codes: ["MIXED_TYPES"], says: ['"one"'], line: 200_002 },
    total: { file: `${csv({ 200000: "2,x" })}${MANY + 1},all\n`, codes: ["SUSPECT_ROW"], line: MANY + 2 },
    ragged: { file: csv({ 200000: "1,x,y" }), fails: true, codes: ["FILE_UNREADABLE"], line: 200_002 },
    pinned: {
      file: csv({ 122000: "0.5,x", 122880: "1.5,x" }),
      options: 'columns: { n: "BIGINT" }',
      fails: true,
      codes: ["TYPE_PIN_VIOLATION"],
      line: 122_002,
    },
    late: {
      ending: "ndjson",
      file: lines({ 100000: '{"n":0.5}', 200000: '{"n":1,"m":2}' }, () => `{"n":1,"pad":"${PAD}"}`),
    },
  });
  expect(await project.rows("SELECT sum(n), max(rowid) FILTER (m = 2) FROM late")).toEqual([[MANY - 0.5, 200_000]]);
});
