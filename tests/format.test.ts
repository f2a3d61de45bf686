// tests/format1/ is a project as the first release stored it. It is never made again: every later release must
// open it whole, and carry on from its cursor, positions, queue, lineage, files and trash.
import { expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, mockApi, Project, useHarness } from "./harness.ts";
import { openElsewhere } from "./other_program.ts";
import { confirmed } from "./paid_project.ts";

useHarness();

function storedProject(url) {
  const project = new Project(null);
  const stored = join(import.meta.dir, "format1");
  cpSync(stored, project.root, { recursive: true });
  for (const file of readdirSync(stored, { recursive: true }).filter((name) => name.endsWith(".duckdb.gz"))) {
    project.write(file.slice(0, -".gz".length), Bun.gunzipSync(readFileSync(join(stored, file))));
    project.remove(file);
  }
  project.write(".env", `API_URL=${url}\n`);
  return project;
}

test("a project of format 1 opens whole, and carries on", async () => {
  const api = mockApi(({ path, body }) =>
    path === "/events" ? [{ id: 3, at: "2026-01-03T00:00:00Z" }] : { label: `new ${body.id}` },
  );
  const project = storedProject(api.url);
  const status = await project.croft(["status"]);
  expect(status.codes).not.toContain("OUT_OF_BAND_CHANGE");
  expect(Object.fromEntries(status.data.assets.map((a) => [a.asset, [a.rows, a.failedRows]]))).toEqual({
    events: [2, 0],
    notes: [3, 0],
    texts: [3, 0],
    labels: [2, 1],
    words: [6, 0],
  });

  // The later file gives up key 2, so the earlier one's row comes out of the shadow. Its new date reads two ways,
  // and takes the format that was stored.
  project.write("files/2.csv", "id,text,day\n3,hen,26/01/2026\n4,new elk,01/02/2026\n");
  const result = await project.run(["events", "notes", "labels"]);
  expect(result.codes).not.toContain("AMBIGUOUS_FORMAT");
  expect(api.requests.find(({ path }) => path === "/events").query).toEqual({ since: "2026-01-01T23:59:59Z" });
  expect(
    await project.rows(
      "SELECT id, text, day, label, (SELECT count(*) FROM words w WHERE w.id = n.id) FROM notes n JOIN labels USING (id) ORDER BY id",
    ),
  ).toEqual([
    [1, "red fox", "2026-01-24", "second 1", 2],
    [2, "owl", "2026-01-25", "new 2", 1],
    [3, "hen", "2026-01-26", "new 3", 1],
    [4, "new elk", "2026-02-01", "new 4", 2],
  ]);
  expect(api.requests).toHaveLength(4);

  await confirmed(project, ["restore", "labels"]);
  expect(await project.rows("SELECT label FROM labels ORDER BY id")).toEqual([["first 1"], ["first 2"]]);
});

test("a project of format 1 has no change to show, and keeps them from its next write on", async () => {
  const api = mockApi(({ body }) => ({ label: `new ${body.id}` }));
  const project = storedProject(api.url);
  project.write("croft.json", JSON.stringify({ ...JSON.parse(project.read("croft.json")), incrementalSql: "always" }));
  (await project.croft(["changes", "notes"], null)).problem("CHANGES_EXPIRED");
  const notes = () => project.rows("SELECT id, text FROM notes ORDER BY id");

  project.write("files/3.csv", "id,text,day\n1,grey fox,26/01/2026\n");
  expect((await project.run(["notes", "texts", "--only"])).step("texts").computed).toBe("whole");
  const before = await notes();
  project.write("files/4.csv", "id,text,day\n1,wolf,27/01/2026\n");
  const bad = await project.run(["notes", "texts", "--only"]);
  expect(bad.step("texts").computed).toBe("changes");
  expect((await project.croft(["changes", "notes"])).data.rows).toMatchObject([
    { before: { text: "grey fox" }, after: { text: "wolf" } },
  ]);
  await confirmed(project, ["undo", bad.data.runId]);
  expect(await notes()).toEqual(before);
});

test("DuckDB 1.4 reads what croft has written", async () => {
  const project = new Project();
  project.items(5000, "{ ratio: id / 7, note: md5(id::VARCHAR) }");
  await project.run();
  project.items(4000, "{ ratio: id / 7, note: md5((id % 3000)::VARCHAR) }");
  await project.run();
  const agrees = "version() LIKE 'v1.4.%' AND count(*) = 4000 AND count(DISTINCT v.note) = 3000";
  const sql = `SELECT if(${agrees}, 1, error('another table')) FROM items`;
  const reader = await openElsewhere(project, "read_only", sql, join(CHECKOUT, ".deps/lib/libduckdb-oldest.so"));
  await expect(reader.run(sql.replace("4000", "5000"))).rejects.toThrow("another table");
});
