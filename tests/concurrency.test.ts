// Many steps at once, each on a thread of its own. `make test-threads` runs these under ThreadSanitizer.
import { expect, test } from "bun:test";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { onTerminal } from "./terminal.ts";

useHarness();

const paid = (api, options = "") => `inputs: ["items"], key: "id", incremental: true, ${options}
  each: async ({ id }, { http, log }) => (log(id), { id, ...(await http.post("${api.url}", { id })).json() })`;

test("steps of every kind run side by side, in a run and in a preview", async () => {
  const project = new Project();
  const api = mockApi(({ body }) => ({ label: `l${body.id}` }));
  project.write(".env", "NAME=label\n");
  const names = [];
  for (const n of [1, 2, 3]) {
    project.records(`file${n}`, [{ id: n }, { id: n + 10 }]);
    project.ingest(`code${n}`, `key: "id", secrets: ["NAME"], rows: () => [{ id: ${n}, label_${n}: "x" }]`);
    project.transform(`paid${n}`, paid(api, "concurrency: 4,"));
    project.sql(
      `joined${n}`,
      `-- warn: id IN (SELECT id FROM file${n})\nSELECT id, label FROM paid${n}, code${n} AS c(x)`,
    );
    names.push(`paid${n}`, `joined${n}`);
  }
  project.items(20);
  expect((await project.run()).built).toHaveLength(13);
  project.items(30);
  const preview = await project.croft(["preview", "items", ...names]);
  expect(preview.data.assets.map((asset) => asset.status)).toEqual(Array(7).fill("ok"));
  await project.run();
  expect(await project.value("SELECT count(*) FROM joined3")).toBe(30);
  expect(api.requests).toHaveLength(90);
});

test("several cost guards ask in turn on a terminal, past the live lines of other steps", async () => {
  const project = new Project();
  const held = gate();
  const api = mockApi(() => held.opened.then(() => ({ label: "x" })));
  project.ingest("slow", `async *rows({ http }) { yield (await http.get("${api.url}")).json(); }`);
  const late = gate();
  const source = mockApi(() => late.opened.then(() => [{ id: 1 }, { id: 2 }]));
  project.ingest("items", `key: "id", rows: async ({ http }) => (await http.get("${source.url}")).json()`);
  for (const name of ["a", "b", "c"]) project.transform(name, paid(api, "confirmAbove: 1,"));

  const screen = onTerminal(project, ["run"]);
  await screen.shows(/running slow/);
  late.open();
  for (const asked of [1, 2, 3]) {
    await screen.shows(new RegExp(`(\\[y/N\\].*){${asked}}`, "s"));
    screen.type("y\n");
  }
  held.open();
  expect(await screen.exited, screen.text).toBe(0);
  expect(api.requests).toHaveLength(7);
});

for (const signal of ["SIGTERM", "SIGHUP"])
  test(`${signal} ends all steps, and what was answered is not bought again`, async () => {
    const project = new Project();
    const held = gate();
    const api = mockApi(({ body }) => (body.id === 2 ? held.opened.then(() => ({})) : { label: "x" }));
    project.items(3);
    for (const name of ["a", "b"]) project.transform(name, paid(api));
    const run = project.start(["run"]);
    await until(() => api.requests.length === 6);
    run.kill(signal);
    expect((await run.done).exit).toBe(130);
    held.open();
    await project.run();
    expect(api.requests.slice(6).map(({ body }) => body.id)).toEqual([2, 2]);
  });
