// Incremental transforms: chunks, positions, kept chunks, --redo, --rebuild, the cost guard and previews.
import { expect, test } from "bun:test";
import { gate, mockApi, Project, until, useHarness, withEnoughTime } from "./harness.ts";
import { openElsewhere } from "./other_program.ts";
import { sentIds } from "./paid_project.ts";

useHarness();

const FS = 'import { appendFileSync, existsSync } from "node:fs";';

/** A loop over the new rows of `items`. It throws at the id `stopAt` while the file "stop" exists. */
function loop(project, name, body, { options = "", stopAt = -1 } = {}) {
  project.transform(
    name,
    `inputs: ["items"], key: "id", incremental: true, ${options}
    async *rows({ newRows, http }) {
      const held = [];
      for await (const r of newRows("items")) {
        if (r.id === ${stopAt} && existsSync("stop")) throw new Error("stopped");
        ${body}
      }
      yield held;
    }`,
    FS,
  );
}

/** `tags` sends one request for each row. */
function paid(project, api, options = "") {
  const body = `yield { id: r.id, ...(await http.post("${api.url}", { id: r.id, prompt: "old" })).json() };`;
  loop(project, "tags", body, { options });
}

const echo = ({ body }) => ({ tag: body.prompt, usage: { input_tokens: 3, output_tokens: 1 } });
const savedBy = (run) => Object.fromEntries(run.problems.map((p) => [p.asset, p.details?.rowsSaved]));

test("a failure keeps the whole chunks before it, and the next run takes no row that they settled", async () => {
  const project = new Project();
  project.items(1500);
  project.write("stop", "");
  // [the loop, rows saved at the failure, input rows of the second run, rows in the end]
  const shapes = {
    plain: ["yield { id: r.id };", 1000, 500, 1500],
    straddling: ["for (const n of [0, 1, 2]) yield { id: r.id * 3 + n };", 3000, 500, 4500],
    sevens: ["for (let n = 0; n < 7; n++) yield { id: r.id * 7 + n };", 7500, 429, 10500],
    dropping: ["if (r.id % 2) yield { id: r.id };", 500, 1000, 750],
    batched: ["if (held.push({ id: r.id }) === 300) yield held.splice(0);", 600, 1200, 1500],
    ahead: ["if (held.push({ id: r.id }) > 9) yield held.shift();", 1000, 500, 1500],
    hoarding: ["held.push({ id: r.id });", 0, 1500, 1500],
  };
  for (const [name, [body]] of Object.entries(shapes)) loop(project, name, body, { stopAt: 1100 });
  const failed = await project.run([], 1);
  expect(failed.problems.find((p) => p.asset === "plain")).toMatchObject({
    effect: expect.stringContaining("1,000 rows were saved"),
    hint: expect.stringContaining("id 1100 of `items`"),
  });
  expect(failed.step("plain").rows.in).toBe(1101);
  expect((await project.plain(["describe", "plain"])).stdout).toContain("up to id 999 of the rows loaded at");
  project.remove("stop");
  const second = await project.run();
  for (const [name, [, ...expected]] of Object.entries(shapes)) {
    const { rows } = second.step(name);
    expect([name, savedBy(failed)[name], rows.in, rows.total]).toEqual([name, ...expected]);
  }
});

test("a loop that is left early stays stale until it has caught up, and only then is min_rows judged", async () => {
  const project = new Project();
  project.items(10);
  loop(project, "slowly", "if (held.length === 4) break; held.push({ id: r.id });", {
    options: 'checks: ["min_rows(10)"],',
  });
  for (const total of [4, 8, 10]) expect((await project.run()).step("slowly").rows.total).toBe(total);
  expect((await project.run()).built).toEqual([]);
});

test("a loop that has read all rows, and returns while it holds some, gets them again", async () => {
  const project = new Project();
  const api = mockApi(({ body }) =>
    body[0] === 20 && project.exists("stop") ? new Response("", { status: 400 }) : {},
  );
  project.items(25);
  project.write("stop", "");
  const bodies = {
    giving_up: `const flush = () => http.post("${api.url}", held.map((r) => r.id)).then(() => held.splice(0));
      try {
        for await (const r of newRows("items")) if (held.push(r) === 10) yield await flush();
        yield await flush();
      } catch {}`,
    ahead: `for await (const r of newRows("items")) if (held.push(r) > 3) yield held.shift();
      yield existsSync("stop") ? held[0] : held;`,
  };
  for (const [name, body] of Object.entries(bodies))
    project.transform(
      name,
      `inputs: ["items"], key: "id", incremental: true, async *rows({ newRows, http }) { const held = []; ${body} }`,
      FS,
    );
  await project.run();
  project.remove("stop");
  const { data } = await project.run();
  expect(data.steps.filter(({ asset }) => asset in bodies).map(({ rows }) => rows.total)).toEqual([25, 25]);
  expect(api.requests.map(({ body }) => body[0])).toEqual([0, 10, 20, 20]);
  await project.croft(["status", "--check"]);
});

test("chunks that commit together save what they would have saved one by one", async () => {
  const project = new Project();
  project.items(6000);
  loop(project, "checked", "yield { id: r.id };", { options: 'checks: ["id <> 4321"],' });
  loop(project, "clashing", 'yield { id: r.id, ...(r.id >= 1000 && { late: r.id < 3000 ? 1 : "text" }) };');
  loop(project, "latest", "yield { id: r.id % 1000, v: r.v };");
  loop(project, "repeating", "yield { id: r.id === 2600 ? 2599 : r.id };");
  loop(project, "too_few", "yield { id: r.id };", { options: 'checks: ["min_rows(6001)"],' });
  const run = await project.run([], 1);
  expect(savedBy(run)).toEqual({ checked: 4000, clashing: 3000, repeating: 2500, too_few: 6000 });
  expect(await project.rows("SELECT count(*), min(v) FROM latest")).toEqual([[1000, 5000]]);
});

test("code that never stops querying still has its chunks committed", async () => {
  const project = new Project();
  project.items(100_000);
  project.transform(
    "asking",
    `inputs: ["items"], key: "id", incremental: true, concurrency: 8, checks: ["id <> 3"],
    each: async (r, { query }) => (r.id < 500 || (await query("SELECT 1")), { id: r.id })`,
  );
  expect((await project.run([], 3)).step("asking").rows.in).toBeLessThan(100_000);
});

test("Ctrl-C saves the chunks that wait, however large their group", async () => {
  const hang = 'if (r.id === 25_001) { appendFileSync("hung", ""); await Bun.sleep(600_000); }';
  let saved = 0;
  // After Ctrl-C croft ends any statement that takes 0.3 s, so a machine that stalls for so long costs chunks.
  for (let tries = 0; tries < 5 && saved < 25_000; tries++) {
    const project = new Project();
    project.items(30_000);
    loop(project, "wide", `${hang} yield { id: r.id, text: "x".repeat(1500) };`);
    const run = project.start(["run"]);
    await until(() => project.exists("hung"));
    run.kill("SIGINT");
    expect((await run.done).exit).toBe(130);
    saved = (await project.croft(["status", "wide"])).data.assets[0].rows ?? 0;
    if (saved) expect(await project.value("SELECT count(*) FROM wide")).toBe(saved);
  }
  expect(saved).toBe(25_000);
});

test("each input has its own position; no code runs when rows were only deleted", async () => {
  const project = new Project();
  project.items(3);
  project.sql("words", "-- key: word, n\nSELECT word, 1 AS n FROM unnest(['b', 'a']) AS t(word)");
  project.sql("empty", "-- key: id\nSELECT 1 AS id WHERE false");
  project.transform(
    "merged",
    `inputs: ["items", "words"], key: "name", incremental: true, async *rows({ newRows }) {
      appendFileSync("starts", "x");
      for (const input of ["items", "words"]) for await (const row of newRows(input)) yield { name: Object.values(row).join() };
    }`,
    FS,
  );
  project.transform(
    "of_empty",
    'inputs: ["empty"], key: "id", incremental: true, checks: ["not_null(a)"], each: (r) => ({ id: r.id, a: 1 })',
  );
  await project.run();
  project.edit("assets/words.sql", "'a'", "'a', 'c'");
  expect((await project.run()).step("merged").rows).toMatchObject({ in: 1, added: 1, total: 6 });
  project.items(2);
  await project.run();
  expect(project.read("starts")).toBe("xx");
  await project.croft(["status", "--check"]);
});

test("when the input gets another key, the position goes back to its stamp", async () => {
  const project = new Project();
  project.items(800, "-id");
  project.write("stop", "");
  loop(project, "copy", "yield { id: r.id };", { stopAt: 700 });
  const picky = 'each(r) { if (r.id === 9 && existsSync("stop")) throw new Error("no"); return { id: r.id }; }';
  project.transform("queued", `inputs: ["items"], key: "id", incremental: true, maxFailures: 1, ${picky}`, FS);
  await project.run([], 1);
  project.remove("stop");
  project.edit("assets/items.sql", "key: id", "key: v");
  const { data } = await project.run(["*"]);
  expect(data.steps.slice(1).map(({ rows }) => [rows.in, rows.total])).toEqual([
    [800, 800],
    [800, 800],
  ]);
});

test("a staged chunk commits without its code, though more rows have arrived, unless its own have changed", async () => {
  const project = new Project();
  project.items(700);
  project.sql("barred", "SELECT 600 AS id");
  const options = 'checks: ["id NOT IN (SELECT id FROM barred)"],';
  loop(project, "free", 'appendFileSync("seen", "x"); yield { id: r.id, v: r.v };', { options });
  expect((await project.run([], 3)).problem("CHECK_FAILED").effect).toContain("is kept");
  await project.run([], 3);
  expect(project.read("seen").length).toBe(700);

  project.items(700, "if(id = 650, -1, id)");
  await project.run([], 3);
  expect(project.read("seen").length).toBe(900);

  project.items(710, "if(id = 650, -1, id)");
  project.sql("barred", "SELECT -1 AS id");
  expect((await project.run()).step("free").rows).toMatchObject({ in: 210, added: 210, total: 710 });
  expect([project.read("seen").length, project.exists(".croft/kept/free")]).toEqual([910, false]);
});

test("the cost guard asks before any request, with figures from the preview", async () => {
  const project = new Project();
  const api = mockApi(echo);
  project.items(20);
  paid(project, api, "confirmAbove: 5,");
  await project.run(["items", "--only"]);
  const preview = await project.croft(["preview", "tags"]);
  expect([preview.data.assets[0].partial, sentIds(api)]).toEqual([true, [0, 1, 2, 3, 4]]);
  const asked = await project.run([], 5);
  expect(asked.envelope.confirmation.impact).toMatchObject({ rows: 20, estimatedRequests: 15, estimatedTokens: 60 });
  expect(api.requests).toEqual([]);
  expect((await project.croft(["confirm", asked.token])).step("tags")).toMatchObject({ requests: 15, replayed: 5 });

  sentIds(api);
  expect((await project.croft(["preview", "tags"])).data.assets[0]).toMatchObject({ rows: 0, partial: true });
  (await project.run(["tags", "--redo", "id > 3"], 5)).problem("LARGE_REPROCESS");
  expect((await project.run(["tags", "--redo", "idd > 3"], 2)).problem("UNKNOWN_COLUMN").message).toContain("--redo");
  (await project.run(["tags", "--redo", "17"], 2)).problem("USAGE_ERROR");
  project.items(21, "if(id = 9, -1, id)");
  await project.croft(["preview", "items", "tags"]);
  expect(sentIds(api)).toEqual([9, 20]);
  project.items(20);
  const rebuild = await project.run(["tags", "--rebuild"], 5);
  expect(rebuild.problem("LARGE_REPROCESS").message).toMatch(/trash.*20 input rows/);
  await project.croft(["confirm", rebuild.token]);
  expect(sentIds(api).length).toBe(20);

  project.items(21);
  project.edit("assets/tags.ts", 'key: "id"', 'key: ["id", "model"]');
  expect([(await project.run([], 3)).problem("CHECK_FAILED").hint, sentIds(api)]).toEqual([
    expect.stringContaining("--rebuild"),
    [],
  ]);
});

test("a token for a rebuild does not cover more input rows, even with no figures to go by", async () => {
  const project = new Project();
  project.items(2);
  paid(project, mockApi(echo));
  await project.run();
  project.remove(".croft");
  const { token } = await project.run(["tags", "--rebuild"], 5);
  project.items(200);
  await project.run(["items", "--only"]);
  (await project.croft(["confirm", token], 5)).problem("CONFIRMATION_STALE");
});

test("a plain run finishes a redo that Ctrl-C cut short, and a rebuild that a budget did", async () => {
  const project = new Project();
  const pause = gate();
  const api = mockApi(async (request) => {
    if (request.body.id === 7 && request.body.prompt === "new") await pause.opened;
    return echo(request);
  });
  const tags = () => project.value("SELECT string_agg(tag[1], '' ORDER BY id) FROM tags");
  project.items(10);
  paid(project, api);
  await project.run();
  sentIds(api);

  project.edit("assets/tags.ts", '"old"', '"new"');
  const redo = project.start(["run", "tags", "--redo", "id % 2 = 1 AND id IN (SELECT id FROM tags WHERE tag = 'old')"]);
  await until(() => api.requests.length === 4);
  redo.kill("SIGINT");
  expect((await redo.done).exit).toBe(130);
  pause.open();
  await project.run();
  expect([await tags(), sentIds(api)]).toEqual(["ononononon", [1, 3, 5, 7, 7, 9]]);

  const asked = await project.run(["tags", "--rebuild", "--max-requests", "3"], 5);
  (await project.croft(["confirm", asked.token], 5)).problem("BUDGET_SPENT");
  expect(await tags()).toBe("nnn");
  await project.run();
  expect([await tags(), sentIds(api).length]).toEqual(["nnnnnnnnnn", 10]);
});

test("a rebuild that ends before its first commit says how to go on, and other runs leave its answers", async () => {
  const project = new Project();
  const api = mockApi((request) =>
    request.body.id === 3 && project.exists("stop") ? new Response("", { status: 400 }) : echo(request),
  );
  const rebuild = async (exit) => project.croft(["confirm", (await project.run(["tags", "--rebuild"], 5)).token], exit);
  project.items(5);
  paid(project, api);
  await project.run();
  project.write("stop", "");
  expect((await rebuild(1)).problem("HTTP_ERROR").hint).toContain("`croft run tags --rebuild`");
  project.remove("stop");
  project.items(6);
  await project.run();
  expect((await rebuild(0)).step("tags")).toMatchObject({ requests: 3, replayed: 3 });
  expect(project.exists(".croft/responses/tags")).toBe(false);

  paid(project, api, 'reuse: "1 day",');
  const redo = await project.run(["tags", "--redo", "true", "--fresh", "--max-requests", "1"], 5);
  expect(redo.problem("BUDGET_SPENT").hint).toContain("`croft run tags --fresh`");
});

test("a new check judges each chunk, and the earlier rows only with the last, so that --redo can repair them", async () => {
  const project = new Project();
  // Code that shows a request waits for each commit.
  const edit = (v, checks) =>
    loop(project, "tags", `if (r.id < 0) await http.get(r.v); yield { id: r.id, ${v} };`, {
      options: `checks: ${JSON.stringify(checks)},`,
    });
  const checks = ["not_null(v)", "w IN (SELECT id FROM items)", "unique(w)"];
  const redo = (condition, exit) => project.run(["tags", "--redo", condition], exit);
  project.items(700);
  edit("v: r.id % 600 === 50 ? null : 1", []);
  await project.run();
  edit("v: r.id % 600 === 50 ? null : 1", checks.slice(0, 1));
  expect((await project.run([], 3)).step("tags").rows.in).toBe(0);
  expect((await redo("true", 3)).step("tags").rows.in).toBe(500);

  edit("v: 1, w: r.id", checks);
  expect((await redo("true", 0)).counts("tags")).toEqual([0, 700, 0]);
  await project.croft(["status", "--check"]);

  edit("v: 1, w: r.id", [...checks, "id <> 699"]);
  expect(savedBy(await redo("id < 600", 3))).toEqual({ tags: 500 });
});

test("what a loop yields in place of a refused request is not saved", async () => {
  const project = new Project();
  const api = mockApi(() => ({ tag: "real" }));
  project.items(6);
  loop(
    project,
    "tags",
    `yield { id: r.id, tag: await http.get("${api.url}").then((res) => res.json().tag, () => "stand-in") };`,
  );
  expect(savedBy(await project.run(["--max-requests", "4"], 5))).toEqual({ tags: 4 });
  await project.run();
  expect([await project.rows("SELECT tag, count(*) FROM tags GROUP BY tag"), api.requests.length]).toEqual([
    [["real", 6]],
    6,
  ]);
});

test("loops that overlap share one call of newRows(), and a later loop reads it from the start", async () => {
  const project = new Project();
  project.items(20);
  project.transform(
    "pooled",
    `inputs: ["items"], key: "id", incremental: true, async rows({ newRows }) {
      const [fresh, outputs] = [newRows("items"), []];
      for await (const _ of fresh) break;
      const { length } = await Array.fromAsync(fresh);
      const work = async () => { for await (const { id } of fresh) outputs.push({ id, length }); };
      await Promise.all([work(), work(), work()]);
      return outputs;
    }`,
  );
  await project.run();
  expect(await project.rows("SELECT count(*), min(length) FROM pooled")).toEqual([[20, 20]]);
});

test("a preview caps what a whole-table transform reads, but not an incremental one's lookups", async () => {
  const project = new Project();
  project.items(50);
  project.transform("whole", 'inputs: ["items"], checks: ["min_rows(50)"], rows: ({ query }) => query("FROM items")');
  project.transform(
    "looking",
    'inputs: ["items"], key: "id", incremental: true, each: async (r, { query }) => ({ id: r.id, n: (await query("FROM items")).length })',
  );
  await project.run(["items", "--only"]);
  const { data } = await project.croft(["preview", "whole", "looking", "--rows", "3"]);
  expect(data.assets.map(({ rows, partial }) => [rows, partial])).toEqual([
    [3, true],
    [3, true],
  ]);
  expect(await project.rows("SELECT DISTINCT n FROM looking", "--preview")).toEqual([[50]]);
});

test("a chunk that is not full commits after a minute, and survives a timeout", async () => {
  const aMinutePasses = "{ const now = performance.now.bind(performance); performance.now = () => now() + 60_000; }";
  const spins = '{ appendFileSync("spun", ""); for (;;); }';
  const run = await withEnoughTime(async (seconds) => {
    const project = new Project();
    project.items(10);
    loop(project, "slow", `if (r.id === 6) ${spins} if (r.id === 3) ${aMinutePasses} yield { id: r.id };`, {
      options: `timeout: "${seconds}s",`,
    });
    const run = await project.run([], 1);
    return project.exists("spun") && run;
  });
  expect(run.problem("TIMEOUT").details.rowsSaved).toBe(4);
});

test("rows that come in several slices come once each and in order, however the code reads them", async () => {
  const project = new Project();
  project.items(40_000);
  project.write("stop", "");
  const ordered = "if (held.length && r.id !== held[0].id + 1) throw new Error(r.id); held[0] = { id: r.id };";
  loop(project, "ordered", ordered);
  loop(project, "resumed", "yield { id: r.id };", { stopAt: 31_250 });
  loop(project, "leaving", 'yield { id: r.id }; if (r.id === 20_000 && existsSync("stop")) break;');
  const incremental = 'inputs: ["items"], key: "id", incremental: true,';
  project.transform("batched", `${incremental} batch: 7, each: (rows) => rows.map(({ id }) => ({ id }))`);
  project.transform(
    "twice",
    `${incremental} async *rows({ newRows }) {
      let seen = 0;
      for await (const _ of newRows("items")) seen++;
      for await (const { id } of newRows("items")) if (seen-- > 0) yield { id };
    }`,
  );
  expect(savedBy(await project.run([], 1))).toEqual({ resumed: 31_000 });
  project.remove("stop");
  expect((await project.run(["resumed", "leaving"])).problems).toEqual([]);
  for (const name of ["resumed", "leaving", "batched", "twice"])
    expect(await project.value(`SELECT count(*) FROM "${name}"`)).toBe(40_000);
});

test("a slice that cannot be written fails the step even if the code catches it, and no row is skipped", async () => {
  const project = new Project();
  project.items(32_000);
  project.write("block", "");
  project.transform(
    "blocked",
    `inputs: ["items"], key: "id", incremental: true,
    async *rows({ newRows }) {
      if (existsSync("block"))
        for (const step of new Bun.Glob(".croft/scratch/*/blocked.step").scanSync({ dot: true, onlyFiles: false }))
          mkdirSync(step + "/items.new30720");
      try {
        for await (const { id } of newRows("items")) yield { id };
      } catch {}
    }`,
    'import { existsSync, mkdirSync } from "node:fs";',
  );
  const failed = await project.run([], null);
  expect(failed.step("blocked").status).toBe("failed");
  expect(savedBy(failed)).toEqual({ blocked: 30_500 });
  project.remove("block");
  expect((await project.run()).step("blocked").rows).toMatchObject({ in: 1500, total: 32_000 });
});

test("a whole table that finds the database held is staged, and commits without its code", async () => {
  const project = new Project();
  const pause = gate();
  const api = mockApi(() => pause.opened.then(() => ({})));
  project.items(3);
  project.transform(
    "whole",
    `inputs: ["items"], async *rows({ rows }) { appendFileSync("starts", "x"); await fetch("${api.url}"); yield* rows("items"); }`,
    FS,
  );
  const run = project.start(["run", "--no-wait"]);
  await until(() => api.requests.length === 1);
  const other = await openElsewhere(project, "read_write");
  pause.open();
  expect((await run.done).exit).toBe(4);
  await other.close();
  expect((await project.run()).step("whole").rows.total).toBe(3);
  expect([project.read("starts"), project.exists(".croft/kept/whole")]).toEqual(["x", false]);
});
