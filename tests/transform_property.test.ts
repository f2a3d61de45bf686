// Whatever happens on the way, an incremental transform ends with the table that one clean run gives.
import { expect, test } from "bun:test";
import { chance, mockApi, Project, until, useHarness } from "./harness.ts";

useHarness();

const plainLoop = (body) => `async *rows({ newRows }) {
  const held = [];
  for await (const r of newRows("items")) { ${body} }
  yield held;
}`;

/** `exact` shapes are those whose position never lags: there, no row that has committed may come again. */
const SHAPES = {
  one: { outputs: () => 1, exact: true, code: plainLoop("yield work(r);") },
  many: { outputs: (id) => 1 + (id % 3), exact: true, code: plainLoop("yield work(r);") },
  singly: { outputs: (id) => id % 4, code: plainLoop("yield* work(r);") },
  few: { outputs: (id) => Number(id % 3 === 0), code: plainLoop("yield work(r);") },
  batched: { outputs: () => 1, code: plainLoop("if (held.push(...work(r)) === 70) yield held.splice(0);") },
  ahead: { outputs: () => 1, exact: true, code: plainLoop("if (held.push(...work(r)) > 11) yield held.shift();") },
  leaving: { outputs: () => 1, exact: true, code: plainLoop("if (trouble?.[0] === r.id) break; yield work(r);") },
  calls: {
    outputs: (id, v) => (id + v) % 3,
    exact: true,
    code: "concurrency: 6, async each(r) { if (r.id % 50 === 0) await new Promise(setImmediate); return work(r); }",
  },
  call_batches: {
    outputs: (_, v) => 1 + (v % 2),
    exact: true,
    code: "batch: 9, concurrency: 2, each: async (rows) => rows.map(work)",
  },
};

/** trouble.json gives each asset [the id at which it goes wrong, how]. Each row that is worked on is noted. */
const prelude = (name, outputs) => `import { appendFileSync, readFileSync } from "node:fs";
  let trouble;
  function work(r) {
    trouble ??= JSON.parse(readFileSync("trouble.json", "utf8"))["${name}"];
    const how = trouble[0] === r.id && trouble[1];
    if (how === "throw") throw new Error("trouble");
    if (how === "exit") process.exit(0);
    appendFileSync("${name}.seen", r.id + ":" + r.v + "\\n");
    return Array.from({ length: (${outputs})(r.id, r.v) }, (_, n) => ({ id: r.id, n, v: r.v, fit: how !== "check" }));
  }`;

test.each([11, 12])("random changes, loops and failures (seed %d)", async (seed) => {
  const random = chance(seed);
  const project = new Project();
  const names = Object.keys(SHAPES);
  for (const [name, { outputs, code }] of Object.entries(SHAPES))
    project.transform(
      name,
      `inputs: ["items"], key: ["id", "n"], incremental: true, checks: ["fit"], ${code}`,
      prelude(name, outputs),
    );

  const values = [];
  let stored = new Set();
  const ROUNDS = 5;
  for (let round = 1; round <= ROUNDS; round++) {
    const clean = round === ROUNDS;
    const changed = random.pick([0, 5, 600]);
    for (let i = 0; i < changed && values.length; i++) values[random.below(values.length)] = round;
    values.push(...Array(round === 1 ? 1300 : random.below(500)).fill(round));
    project.records(
      "items",
      values.map((v, id) => ({ id, v })),
    );
    const trouble = () => [clean ? -1 : random.below(values.length), random.pick(["throw", "exit", "check"])];
    project.write("trouble.json", JSON.stringify(Object.fromEntries(names.map((name) => [name, trouble()]))));
    for (const name of names) project.write(`${name}.seen`, "");

    // A chunk that failed its check is staged as it is, and would fail again.
    const run = await project.run(["--fresh"], clean ? 0 : null);
    expect(run.codes.filter((code) => !["ASSET_CODE_ERROR", "CHECK_FAILED"].includes(code))).toEqual([]);
    for (const name of names.filter((name) => SHAPES[name].exact)) {
      const seen = project.read(`${name}.seen`).split("\n");
      expect([name, seen.filter((row) => stored.has(`${name} ${row}`))]).toEqual([name, []]);
    }

    const built = run.data.steps.filter(({ asset, rows }) => asset !== "items" && rows.total > 0);
    const rows = await project.rows(
      built.map(({ asset }) => `SELECT '${asset}', id, n, v FROM ${asset}`).join(" UNION ALL "),
    );
    stored = new Set(rows.map(([name, id, , v]) => `${name} ${id}:${v}`));
    if (!clean) continue;
    const expected = names.flatMap((name) =>
      values.flatMap((v, id) => Array.from({ length: SHAPES[name].outputs(id, v) }, (_, n) => [name, id, n, v])),
    );
    expect(rows.map(String).sort()).toEqual(expected.map(String).sort());
  }
});

test("killed again and again, a concurrent run repeats only the requests in flight (seed 5)", async () => {
  const ROWS = 1800;
  const CONCURRENCY = 8;
  const random = chance(5);
  const project = new Project();
  let exit = -1;
  const api = mockApi(async ({ body }) => {
    // Some answers come after those of later rows.
    const position = api.requests.length;
    if (body.id % 211 === 0) await until(() => api.requests.length > position + 3 || exit !== undefined);
    return { tag: `t${body.id}` };
  });
  project.items(ROWS);
  project.transform(
    "tags",
    `inputs: ["items"], key: "id", incremental: true, concurrency: ${CONCURRENCY}, confirmAbove: ${ROWS},
    each: async (r, { http }) => ({ id: r.id, ...(await http.post("${api.url}", { id: r.id })).json() })`,
  );

  const sent = new Set();
  let repeats = 0;
  let kills = 0;
  while (exit !== 0) {
    const moment = 1 + random.below(420);
    const run = project.start(["run"]);
    exit = undefined;
    void run.done.then((done) => (exit = done.exit));
    await until(() => api.requests.length >= moment || exit !== undefined);
    run.kill("SIGKILL");
    expect([0, 137]).toContain((await run.done).exit);
    await until(() => exit !== undefined && api.active === 0);
    for (const { body } of api.requests.splice(0)) sent.has(body.id) ? repeats++ : sent.add(body.id);
    expect(repeats).toBeLessThanOrEqual(kills * CONCURRENCY);
    kills += Number(exit !== 0);
  }
  expect(kills).toBeGreaterThan(2);
  expect(await project.rows("SELECT count(*), count(*) FILTER (tag = 't' || id) FROM tags")).toEqual([[ROWS, ROWS]]);
});
