// Ingests from files and URLs: which files are found, which are read, and whose rows stay.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { mockApi, Project, useHarness } from "./harness.ts";

useHarness();

const csv = (...lines) => `id,v\n${lines.map((line) => `${line}\n`).join("")}`;

test("paths, globs and lists", async () => {
  const project = new Project(null);
  project.root = project.path("[a] *{b,c}");
  project.write("croft.json", "{}");
  const files = ["a.csv", "b.tsv", "2025/c.csv", "2025/q1/d.csv", "odd [1].csv", ".hidden.csv", "~$a.csv", "a.csv~"];
  for (const name of files) project.write(`files/${name}`, "name\nsomething\n");
  project.write("../outside.csv", "name\nsomething\n");
  fs.symlinkSync("..", project.path("files/2025/loop"));
  const cases = {
    flat: ['"files/*.csv*"', ["files/a.csv", "files/odd [1].csv"]],
    deep: ['"files/**/?.csv"', ["files/2025/c.csv", "files/2025/q1/d.csv", "files/a.csv"]],
    below: ['"files/2025/**"', ["files/2025/c.csv", "files/2025/q1/d.csv"]],
    choice: ['"files/[ab].{csv,tsv}"', ["files/a.csv", "files/b.tsv"]],
    literal: ['"files/odd [1].csv"', ["files/odd [1].csv"]],
    twice: [`["./files/a.csv", "files/a.*v", ${JSON.stringify(project.path("files/a.csv"))}]`, ["files/a.csv"]],
    outside: ['"../outside.csv"', ["../outside.csv"]],
  };
  for (const [name, [file]] of Object.entries(cases)) project.ingest(name, `file: ${file}`);
  await project.run();
  const lists = Object.keys(cases).map((name) => `(SELECT list(_file ORDER BY _file) FROM ${name}) AS ${name}`);
  expect(await project.rows(`SELECT ${lists}`)).toEqual([Object.values(cases).map((c) => c[1])]);
});

test("a file that is not found gets a hint from what is there", async () => {
  const project = new Project();
  project.write("files/exports/orders.csv", csv("1,a"));
  const cases = {
    slip: ['"files/exports/order.csv"', "`files/exports/orders.csv`"],
    folder_slip: ['"files/export/*.csv"', "`files/exports/*.csv`"],
    from_files: ['"exports/orders.csv"', "`files/exports/orders.csv`"],
    from_assets: ['"../files/exports/orders.csv"', "`files/exports/orders.csv`"],
    folder: ['"files/exports"', "`files/exports/*.csv`"],
    no_match: ['"files/exports/*.json"', "holds orders.csv"],
    bucket: ['"gs://exports/orders.csv"', "http(s) URL"],
    one_of_two: ['["files/exports/orders.csv", "files/returns.csv"]', "holds exports"],
  };
  for (const [name, [file]] of Object.entries(cases)) project.ingest(name, `file: ${file}`);
  const result = await project.run([], 1);
  for (const [name, [, hint]] of Object.entries(cases))
    expect(result.problemOf(name)).toMatchObject({
      code: "FILE_NOT_FOUND",
      line: 2,
      hint: expect.stringContaining(hint),
    });
});

test("a file is read again when its contents change, and only then", async () => {
  const project = new Project();
  project.write("files/a.csv", csv("1,a", "2,b"));
  project.write("files/b.csv", csv("3,c"));
  project.ingest("pair", 'file: "files/*.csv", key: "id"');
  await project.run();

  const copy = new Project(null);
  fs.cpSync(project.root, copy.root, { recursive: true });
  expect((await copy.run()).built).toEqual([]);

  const { mtime } = fs.statSync(project.path("files/b.csv"));
  project.write("files/b.csv", csv("3,d"));
  fs.utimesSync(project.path("files/b.csv"), mtime, mtime);
  expect((await project.croft(["status"])).data.assets[0].stale).toBe(true);
  expect((await project.run()).step("pair").rows).toMatchObject({ in: 1, updated: 1, total: 3 });

  project.remove("files/b.csv");
  expect((await project.run()).counts("pair")).toEqual([0, 0, 1]);

  project.edit("assets/pair.ts", 'key: "id"', 'key: "id", checks: ["id > 1"]');
  (await project.run([], 3)).problem("CHECK_FAILED");
});

test("map sees text, drops rows, and an edit of it reaches what the mode allows", async () => {
  const project = new Project();
  project.write("files/a.csv", "id,v\n007,x\n2,\n3,drop\n");
  const map =
    'map: async (row) => row.v === "drop" ? null : { id: Number(row.id), was: typeof row.id, v: row.v ?? "none" }';
  project.ingest("whole", `file: "files/*.csv", key: "id", ${map}`);
  project.ingest("growing", `file: "files/*.csv", key: "id", incremental: true, ${map}`);
  project.ingest("named", 'file: "files/a.csv", map: (row) => ({ ...row, origin: row._file })');
  expect((await project.run()).codes).toEqual([]);
  expect(await project.rows("SELECT DISTINCT origin FROM named")).toEqual([["files/a.csv"]]);

  for (const name of ["whole", "growing"]) project.edit(`assets/${name}.ts`, '"none"', '"empty"');
  project.write("files/b.csv", "id,v\n4,\n");
  const edited = await project.run();
  expect(edited.problem("EDITED_SINCE_LAST_RUN").asset).toBe("growing");
  expect(
    await project.rows("SELECT id, w.was, w.v, g.v AS old FROM whole w JOIN growing g USING (id) ORDER BY id"),
  ).toEqual([
    [2, "string", "empty", "none"],
    [4, "string", "empty", "empty"],
    [7, "string", "x", "x"],
  ]);

  project.ingest("throws", 'file: "files/a.csv", map: (row) => ({ v: row.v.trim() })');
  project.ingest("forgets", 'file: "files/a.csv", map(row) { row.v = 1; }');
  const failed = await project.run([], 1);
  expect(failed.problem("ASSET_CODE_ERROR")).toMatchObject({
    file: "assets/throws.ts",
    line: 2,
    message: expect.stringContaining("row 2 of files/a.csv"),
  });
  expect([failed.problem("ROW_NOT_OBJECT").asset, failed.built]).toEqual(["forgets", []]);
});

test("an export that is overwritten is stopped, merged or confirmed", async () => {
  const project = new Project();
  const names = ["keyed", "merged", "keyless"];
  for (const name of names)
    project.ingest(name, `file: "files/*.csv", incremental: true${name === "keyless" ? "" : ', key: "id"'}`);
  project.write("files/big.csv", csv("10,a", "11,a", "12,a", "13,a", "14,a"));
  project.write("files/export.csv", csv("1,a", "2,b", "3,c"));
  await project.run();

  project.write("files/export.csv", csv("3,c", "4,d", "5,e", "6,f"));
  const stopped = await project.run([], 1);
  for (const name of names)
    expect(stopped.problemOf(name)).toMatchObject({ code: "SHRINK_GUARD", file: "files/export.csv" });
  expect(stopped.problemOf("keyed").hint).toContain('write: "merge"');

  project.edit("assets/merged.ts", "incremental: true", 'incremental: true, write: "merge"');
  const merged = await project.run(["merged"]);
  expect([merged.counts("merged"), merged.codes]).toEqual([[3, 0, 0], []]);
  const asked = await project.run(["keyless", "--allow-shrink"], 5);
  expect((await project.croft(["confirm", asked.token])).counts("keyless")).toEqual([3, 0, 2]);

  project.edit("assets/merged.ts", ', write: "merge"', "");
  (await project.run(["merged"], 2)).problem("INGEST_CONFIG_CHANGED");
});

test("overlapping files", async () => {
  const project = new Project();
  project.ingest("keyed", 'file: "files/*.csv", incremental: true, key: "id"');
  project.ingest("keyless", 'file: "files/*.csv", incremental: true');
  project.write("files/a.csv", "id,n,note\n1,1,old\n2,2,same\n");
  project.write("files/z.csv", "id,n,note\n1,5,new\n2,2,same\n3,3,z\n");
  expect((await project.run()).problem("OVERLAPPING_FILES")).toMatchObject({ asset: "keyless", severity: "warning" });
  const stamp = await project.value("SELECT _loaded_at FROM keyed WHERE id = 2");

  // A row that waited behind another comes back whole, in the table's new shape, though its file is gone.
  project.remove("files/a.csv");
  project.write("files/z.csv", "id,n,extra\n3,3.5,yes\n");
  expect((await project.run(["keyed"])).counts("keyed")).toEqual([0, 2, 0]);
  expect(await project.rows(`SELECT id, n, note, _file, _loaded_at = '${stamp}' FROM keyed ORDER BY id`)).toEqual([
    [1, 1, "old", "files/a.csv", false],
    [2, 2, "same", "files/a.csv", true],
    [3, 3.5, "z", "files/z.csv", false],
  ]);

  // A renamed file does not stay behind its old name; a file that a vanished one outranks is told so.
  fs.renameSync(project.path("files/z.csv"), project.path("files/m.csv"));
  project.write("files/0.csv", "id,n\n1,9\n");
  const outranked = await project.run(["keyed"]);
  expect(outranked.problem("OVERLAPPING_FILES").message).toContain("files/a.csv is gone");
  project.write("files/m.csv", "id,n,extra\n3,4,yes\n");
  expect((await project.run(["keyed"])).counts("keyed")).toEqual([0, 1, 0]);

  project.remove("files");
  const cleared = await project.run(["keyed"]);
  expect([cleared.problem("FILE_NOT_FOUND").severity, cleared.step("keyed").rows.total]).toEqual(["warning", 3]);
});

test("a new file that equals a vanished one is no rename where its name makes the key", async () => {
  const project = new Project();
  const folder = 'file: "files/*.csv", incremental: true';
  project.ingest("by_file", `${folder}, key: ["_file", "id"]`);
  project.ingest("by_day", `${folder}, key: ["day", "id"], map: (row) => ({ ...row, day: row._file })`);
  project.write("files/monday.csv", csv("1,a"));
  await project.run();
  fs.renameSync(project.path("files/monday.csv"), project.path("files/tuesday.csv"));
  const result = await project.run();
  for (const name of ["by_file", "by_day"]) expect(result.counts(name)).toEqual([1, 0, 0]);
});

test("a value that waits behind a later file is not rounded either", async () => {
  const project = new Project();
  project.ingest("t", 'file: "files/*.csv", incremental: true, key: "id"');
  project.write("files/a.csv", csv("1,9007199254740993"));
  project.write("files/b.csv", csv("1,2"));
  await project.run();
  project.write("files/c.csv", csv("2,0.5"));
  expect((await project.run([], 1)).problem("TYPE_CONFLICT").message).toContain("9007199254740993");
});

test("a URL is downloaded with retries, asked about before it is sent again, and keeps its secret", async () => {
  const project = new Project();
  const secret = "s3cr3t-token-value";
  let body = csv("1,a", "2,b", "3,c");
  const api = mockApi(({ path, headers }) => {
    if (api.requests.length === 1) return new Response("", { status: 503, headers: { "Retry-After": "0" } });
    if (path !== "/data.csv") return new Response("no", { status: 404 });
    const etag = `"${Bun.hash(body)}"`;
    return headers["if-none-match"] === etag
      ? new Response(null, { status: 304 })
      : new Response(body, { headers: { etag } });
  });
  project.write(".env", `TOKEN=${secret}\n`);
  project.ingest("remote", `secrets: ["TOKEN"], key: "id", file: "${api.url}/data.csv?token=" + process.env.TOKEN`);
  const first = await project.run();
  expect([first.counts("remote"), api.requests[1].query]).toEqual([[3, 0, 0], { token: secret }]);
  expect((await project.run()).built).toEqual([]);
  expect(api.requests[2].headers["if-none-match"]).toBeString();

  body = csv("1,z");
  const asked = await project.run(["remote", "--allow-shrink"], 5);
  expect((await project.croft(["confirm", asked.token])).counts("remote")).toEqual([0, 1, 2]);
  expect(api.requests.length).toBe(4);

  project.edit("assets/remote.ts", "data.csv", "moved.csv");
  const failed = await project.run([], 1);
  failed.problem("HTTP_ERROR");
  const stored = fs.readdirSync(project.root, { recursive: true }).filter((name) => name !== ".env");
  const files = stored.filter((name) => fs.statSync(project.path(name)).isFile());
  expect(files.filter((name) => project.read(name).includes(secret))).toEqual([]);
  expect(first.text + asked.text + failed.text).not.toContain(secret);
});

test("Last-Modified is trusted only once its second has passed", async () => {
  const project = new Project();
  const date = "Tue, 10 Mar 2026 09:00:00 GMT";
  const modified = { "/old.csv": "Mon, 09 Mar 2026 09:00:00 GMT", "/fresh.csv": date };
  let body = csv("1,a");
  const api = mockApi(({ path, headers }) =>
    headers["if-modified-since"] === modified[path]
      ? new Response(null, { status: 304 })
      : new Response(body, { headers: { date, "last-modified": modified[path] } }),
  );
  for (const name of ["old", "fresh", "unasked"]) project.ingest(name, `key: "id", file: "${api.url}/${name}.csv"`);
  expect((await project.run([], 1)).problem("HTTP_ERROR").asset).toBe("unasked");
  body = csv("1,b");
  expect((await project.run(["old", "fresh"])).built).toEqual(["fresh"]);
});

test("a preview reads what a run would, up to its rows", async () => {
  const project = new Project();
  project.ingest("whole", 'file: "files/*.csv", key: "id"');
  project.ingest("growing", 'file: "files/*.csv", key: "id", incremental: true, map: (row) => row');
  project.write("files/a.csv", csv("1,a", "2,b"));
  await project.run();
  project.write("files/b.csv", csv("3,c", "4,d"));
  const preview = async (...flags) => {
    const { data } = await project.croft(["preview", "growing", "whole", ...flags]);
    return data.assets.map(({ asset, rows, partial, diff }) => [asset, rows, partial, diff.added]);
  };
  expect(await preview()).toEqual([
    ["growing", 2, true, 2],
    ["whole", 4, false, 2],
  ]);
  expect(await preview("--rebuild", "--rows", "3")).toEqual([
    ["growing", 3, true, 1],
    ["whole", 3, true, 1],
  ]);
  expect((await project.run()).counts("growing")).toEqual([2, 0, 0]);
});

test("a download that comes again unchanged leaves its new validators for the next run", async () => {
  const project = new Project();
  let etag = '"first"';
  const api = mockApi(({ headers }) =>
    headers["if-none-match"] === etag
      ? new Response(null, { status: 304 })
      : new Response("id\n1\n", { headers: { etag } }),
  );
  project.ingest("remote", `file: "${api.url}/a.csv"`);
  await project.run();
  etag = '"second"';
  for (let run = 0; run < 3; run++) await project.run();
  expect(api.requests.map(({ headers }) => headers["if-none-match"])).toEqual([undefined, '"first"', etag, etag]);
});
