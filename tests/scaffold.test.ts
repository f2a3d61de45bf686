// init, new and secrets.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { mockApi, Project, useHarness } from "./harness.ts";

useHarness();

const touch = (project, name) => fs.utimesSync(project.path(name), new Date(), new Date());
const modeOf = (project, name) => fs.statSync(project.path(name)).mode & 0o777;

test("init makes a project that runs, and each template validates in it", async () => {
  const project = new Project(null);
  const made = await project.croft(["init", "my shop"], 0, { env: { TZ: ":Asia/Tokyo" } });
  expect(made.counts("example_sales")).toEqual([120, 0, 0]);
  expect(made.envelope.next[0].command).toStartWith("cd 'my shop'");
  project.root = project.path("my shop");
  expect(JSON.parse(project.read("croft.json")).timezone).toBe("Asia/Tokyo");
  expect(modeOf(project, ".env")).toBe(0o600);
  expect(project.read(".gitignore")).toContain(".env");
  expect(await project.types("example_sales")).toEqual({
    order_id: "BIGINT",
    order_date: "DATE",
    region: "VARCHAR",
    product: "VARCHAR",
    quantity: "BIGINT",
    amount: "DECIMAL(10,2)",
  });

  expect((await project.croft(["new", "sql", "copy"])).data.input).toBe("example_sales");
  expect((await project.croft(["new", "transform", "labels"])).data.input).toBe("copy");
  project.edit("assets/labels.ts", "confirmAbove: 1000", "confirmAbove: 1");
  project.write("files/people.ndjson", '{"id": 1}\n');
  await project.croft(["new", "file", "people"]);
  await project.croft(["new", "file", "absent"]);
  await project.croft(["validate", "--types"]);
  const run = await project.run(["copy", "people"]);
  expect(["copy", "labels", "people"].map((name) => run.counts(name)[0])).toEqual([120, 120, 1]);
});

test("init overwrites nothing", async () => {
  const project = new Project(null);
  const mine = {
    ".env": "A=1\n",
    ".gitignore": "dist/\n",
    "package.json": "{}",
    "assets/x/example_sales.sql": "SELECT 1",
  };
  for (const [name, text] of Object.entries(mine)) project.write(name, text);
  const { stdout } = await project.plain(["init"], { env: { TZ: "XYZ3" } });
  expect(stdout).toContain("Add .env");
  expect(JSON.parse(project.read("croft.json")).timezone).toBe("UTC");
  expect(project.exists("assets/example_sales.ts")).toBe(false);
  expect((await project.croft(["init"])).data.created).toEqual([]);
  for (const [name, text] of Object.entries(mine)) expect(project.read(name)).toBe(text);
});

test("new works with no assets to read, or none with a key", async () => {
  const project = new Project();
  await project.croft(["new", "transform", "a"]);
  await project.croft(["new", "sql", "b"]);
  await project.croft(["new", "transform", "c"]);
  await project.croft(["validate", "--types"]);
  expect((await project.run()).built).toEqual(["a", "b", "c"]);

  const empty = new Project();
  await empty.croft(["new", "sql", "first"]);
  expect((await empty.run()).counts("first")).toEqual([2, 0, 0]);
});

test("new passes over a broken asset, and keeps odd key columns as text", async () => {
  const project = new Project();
  const columns = ['"order"', '"a, ""b"" `c` */"', '"{{input}}"', "label", '"größe"'];
  project.sql(
    "odd",
    `-- key: ${columns.join(", ").replace("label", "LABEL")}\nSELECT ${columns.map((name) => `1 AS ${name}`).join(", ")}`,
  );
  project.sql("unbound", "-- key: nope\nSELECT nope FROM odd");
  expect((await project.croft(["new", "transform", "odd_labels"])).data.input).toBe("odd");
  project.remove("assets/unbound.sql");
  touch(project, "assets/odd.sql");
  expect((await project.croft(["new", "sql", "odd_copy"])).data.input).toBe("odd");
  project.write("files/a.txt", "text");
  project.ingest("texts", 'file: "files/*.txt", format: "text", key: "_file"');
  await project.croft(["new", "sql", "text_copy"]);
  touch(project, "assets/texts.ts");
  await project.croft(["new", "transform", "text_labels"]);
  expect((await project.run()).built).toHaveLength(6);
  await project.croft(["validate", "--types"]);
});

test("new refuses a bad or taken name", async () => {
  const project = new Project();
  project.write("assets/deep/taken.sql", "SELECT 1 AS a");
  project.items(1);
  await project.run();
  project.remove("assets/items.sql");
  const cases = { "../up": "NAME_INVALID", select: "NAME_RESERVED", taken: "NAME_CONFLICT", items: "NAME_CONFLICT" };
  for (const [name, code] of Object.entries(cases)) (await project.croft(["new", "file", name], 2)).problem(code);
  (await project.croft(["new", "sql", "x", "--pagination", "link"], 2)).problem("USAGE_ERROR");
  expect(fs.readdirSync(project.path("assets"))).toEqual(["deep"]);
});

test("each API template fetches every page, and then only what changed", async () => {
  const styles = ["cursor", "keyset", "link", "page"];
  const items = [1, 2, 3, 4, 5].map((id) => ({ id, updated_at: `2026-03-0${id}T00:00:00Z` }));
  const api = mockApi(({ path, query, headers }) => {
    if (headers.authorization !== "Bearer t0ken-value") return new Response("", { status: 401 });
    const wanted = items.filter(
      (item) => item.updated_at >= (query.updated_since ?? "") && item.id > (query.after ?? 0),
    );
    const start = query.page ? (query.page - 1) * 2 : Number(query.cursor ?? 0);
    const data = wanted.slice(start, start + 2);
    const next = start + 2 < wanted.length ? String(start + 2) : null;
    if (path !== "/v1/by_link") return path === "/v1/by_cursor" ? { data, next_cursor: next } : { data };
    const link = `<${api.url}${path}?${new URLSearchParams({ ...query, cursor: next })}>; rel="next"`;
    return Response.json(data, { headers: next ? { link } : {} });
  });

  const project = new Project();
  for (const style of styles) await project.croft(["new", "api", `by_${style}`, "--pagination", style]);
  await project.croft(["validate", "--types"]);
  for (const style of styles) project.edit(`assets/by_${style}.ts`, "https://api.example.com", api.url);
  project.write(".env", styles.map((style) => `BY_${style.toUpperCase()}_TOKEN=t0ken-value\n`).join(""));

  const first = await project.run();
  for (const style of styles) expect(first.counts(`by_${style}`)).toEqual([5, 0, 0]);
  items[0].updated_at = "2026-03-09T00:00:00Z";
  items.push({ id: 6, updated_at: "2026-03-08T00:00:00Z" });
  const second = await project.run();
  for (const style of styles)
    expect(second.step(`by_${style}`).rows).toMatchObject({ in: 3, added: 1, updated: 1, total: 6 });
});

test("the link template keeps its token from another origin", async () => {
  const item = (id) => [{ id, updated_at: "2026-03-01T00:00:00Z" }];
  const other = mockApi(() => item(2));
  const api = mockApi(() => Response.json(item(1), { headers: { link: `<${other.url}>; rel="next"` } }));
  const project = new Project();
  await project.croft(["new", "api", "a", "--pagination", "link"]);
  project.edit("assets/a.ts", "https://api.example.com", api.url);
  await project.run([], 0, { env: { A_TOKEN: "t0ken-value" } });
  const tokens = [...api.requests, ...other.requests].map(({ headers }) => headers.authorization);
  expect(tokens).toEqual(["Bearer t0ken-value", undefined]);
});

test("secrets lists what is declared, and set saves a value exactly", async () => {
  const project = new Project();
  const value = ` a'b"c\\n $HOME #é\`\nsecond line `;
  const api = mockApi(() => ({}));
  project.ingest(
    "one",
    `secrets: ["KEY", "OTHER"], async *rows({ http, secret }) { await http.post("${api.url}", [secret("KEY")]); yield { id: 1 }; }`,
  );
  project.ingest("two", 'secrets: ["KEY", "UNSET"], async *rows() {}');
  project.write(".env", "# mine\nexport KEY=old\nKEPT=1");

  const set = await project.croft(["secrets", "set", "KEY"], 0, { stdin: `${value}\r\n` });
  expect(set.text).not.toContain("second");
  expect(modeOf(project, ".env")).toBe(0o600);
  expect(project.read(".env")).toMatch(/^# mine\n.*\nKEPT=1/s);
  const env = { OTHER: "from-outside" };
  await project.run(["one"], 0, { env });
  expect(api.requests[0].body).toEqual([value]);

  const listed = await project.croft(["secrets"], 0, { env });
  expect(listed.data.secrets).toEqual([
    { name: "KEY", status: "set", source: ".env", declaredBy: ["one", "two"] },
    { name: "OTHER", status: "set", source: "environment", declaredBy: ["one"] },
    { name: "UNSET", status: "missing", source: null, declaredBy: ["two"] },
  ]);

  const before = project.read(".env");
  await project.croft(["secrets", "set", "KEY"], 2, { stdin: "\n" });
  expect((await project.croft(["secrets", "set", "KEY=hunter2"], 2)).text).not.toContain("hunter2");
  expect(project.read(".env")).toBe(before);
});
