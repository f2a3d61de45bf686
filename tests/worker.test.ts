// How asset code ends, what it leaves behind, what it may yield, and its secrets.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { mockApi, Project, until, untilLogged, useHarness, withEnoughTime } from "./harness.ts";
import { isAlive } from "./processes.ts";

useHarness();

const failureOf = (result, asset) => result.problems.find((p) => p.asset === asset && p.severity === "error");

/** Code that starts a child and a grandchild, and writes their ids and its own to NAME.pids. */
const family = (name) =>
  `Bun.spawn(["sh", "-c", "sleep 300 & echo $PPID $$ $! > ${name}.new; mv ${name}.new ${name}.pids; wait"]);
   while (!(await Bun.file("${name}.pids").exists())) await Bun.sleep(5);`;

async function expectGone(project, name) {
  const pids = project.read(`${name}.pids`).trim().split(" ");
  expect(pids).toHaveLength(3);
  await until(() => !pids.some(isAlive));
}

test("however code ends, its step says why and no process is left", async () => {
  const project = new Project();
  const cases = {
    returns: ["", undefined],
    throws: ['\nthrow new RangeError("two\\nlines");', { message: "RangeError: two lines", line: 4 }],
    throws_text: ['throw "plain";', { code: "ASSET_CODE_ERROR", message: expect.stringContaining("plain") }],
    fails: ['\nfail("INTERRUPTED", "My words.");', { code: "INTERRUPTED", message: "My words.", line: 4 }],
    exits: ["\nprocess.exit(0);", { code: "ASSET_CODE_ERROR", line: 4 }],
    dies: ['process.kill(process.pid, "SIGKILL");', { message: expect.stringContaining("SIGKILL") }],
    strays: ['Promise.reject(new Error("lost")); await Bun.sleep(60_000);', { message: "lost" }],
  };
  for (const [name, [code]] of Object.entries(cases))
    project.ingest(name, `async *rows() { ${family(name)} yield { a: 1 }; ${code} }`);
  const result = await project.run([], 1);
  expect(result.built).toEqual(["returns"]);
  for (const [name, [, problem]] of Object.entries(cases)) {
    if (problem) expect(failureOf(result, name), name).toMatchObject({ file: `assets/${name}.ts`, ...problem });
    await expectGone(project, name);
  }
});

test("a timeout ends code that spins or waits, tells it so, and leaves no process", async () => {
  const cases = {
    spins: "for (;;);",
    waits: 'await new Promise(() => signal.addEventListener("abort", () => log("told")));',
  };
  const { project, result } = await withEnoughTime(async (seconds) => {
    const project = new Project();
    for (const [name, code] of Object.entries(cases))
      project.ingest(
        name,
        `timeout: "${seconds}s", async *rows({ signal, log }) { ${family(name)} yield { a: 1 }; ${code} }`,
      );
    const result = await project.run([], 1);
    return project.exists("spins.pids") && project.logged("waits", "told") && { project, result };
  });
  for (const name of Object.keys(cases)) {
    expect(failureOf(result, name)).toMatchObject({ file: `assets/${name}.ts`, code: "TIMEOUT" });
    await expectGone(project, name);
  }
});

test.each([
  ["SIGINT", 130],
  ["SIGKILL", 137],
])("%s to croft ends code that spins, and all that it started", async (signal, exit) => {
  const project = new Project();
  project.ingest("a", `async *rows() { ${family("a")} for (;;); }`);
  const running = project.start(["run"]);
  await until(() => project.exists("a.pids"));
  running.kill(signal);
  expect((await running.done).exit).toBe(exit);
  await expectGone(project, "a");
});

test("rows leave the code exactly, or are refused by row and field", async () => {
  const project = new Project();
  project.ingest(
    "exact",
    `*rows() {
      const row = { id: 1, big: 2n ** 70n, f: -0, at: new Date(0), b: Buffer.from("hi"), j: { n: [2n ** 60n, undefined] }, u: new URL("a:b") };
      yield row;
      row.id = 2; row.f = NaN; row.b = undefined;
      yield [row, { id: 3, f: -Infinity, j: new Float32Array([0.5]) }]; }`,
  );
  const refused = {
    a: ["5", "ROW_NOT_OBJECT", "row 2 is a number"],
    b: ["[[{ x: 1 }]]", "ROW_NOT_OBJECT", "row 2 is an array"],
    c: ["{ x: { y: [1, new Set()] } }", "UNSERIALIZABLE_VALUE", "x.y[1] of row 2 holds a Set"],
    d: ["{ x: new Date(NaN) }", "UNSERIALIZABLE_VALUE", "invalid Date"],
    e: ['{ x: "😀".slice(0, 1) }', "UNSERIALIZABLE_VALUE", "half of a character"],
    f: ["((o) => (o.x = o))({})", "UNSERIALIZABLE_VALUE", "contains itself"],
    g: ["{ x() {} }", "UNSERIALIZABLE_VALUE", "a function"],
    h: ["{ x: Array(300).fill().reduce((inner) => [inner], 1) }", "LIMIT_EXCEEDED", "256"],
    i: ['{ x: "é".repeat(33 << 20) }', "LIMIT_EXCEEDED", "64 MiB"],
  };
  for (const [name, [value]] of Object.entries(refused))
    project.ingest(name, `*rows() { yield { x: 1 }; yield ${value}; }`);
  project.ingest("forgets", "async rows() {}");
  const result = await project.run([], 1);
  for (const [name, [, code, words]] of Object.entries(refused))
    expect(failureOf(result, name)).toMatchObject({ code, message: expect.stringContaining(words) });
  expect(failureOf(result, "forgets").code).toBe("ROW_NOT_OBJECT");
  const big = String(2n ** 70n);
  expect(
    await project.rows('SELECT big, f::VARCHAR, epoch("at"), decode(b), j::VARCHAR, u FROM exact ORDER BY id'),
  ).toEqual([
    [big, "-0.0", 0, "hi", '{"n":[1152921504606846976,null]}', "a:b"],
    [big, "nan", 0, null, '{"n":[1152921504606846976,null]}', "a:b"],
    [null, "-inf", null, null, "[0.5]", null],
  ]);
});

test("a secret reaches the code that declares it, and no output, log or file", async () => {
  const project = new Project();
  const key = 'hush/hush+"é';
  const api = mockApi(({ query }) => new Response(`${"x".repeat(290)} ${query.k}`, { status: 401 }));
  project.write(
    ".env",
    `KEY='${key}'\nPEM="hush-line-one\nhush-line-two"\nOTHER=hush-other\nWINS=hush-file\nAPI_KY=1\n`,
  );
  project.ingest(
    "loud",
    `secrets: ["KEY", "PEM", "WINS"], async *rows({ secret, log, http }) {
      const key = secret("KEY");
      log({ key }, secret("PEM"), process.env.OTHER, encodeURIComponent(key), secret("WINS").length);
      log(...["00e9", "00E9"].map((digits) => JSON.stringify(key).replace("é", "\\\\u" + digits)));
      log(...["", "a:", "ab:", "abc:"].map((user) => btoa(user + secret("WINS"))));
      writeSync(2, "in two parts\\n" + key.slice(0, 6));
      ${untilLogged("loud", "in two parts")}
      writeSync(2, key.slice(6) + "\\n");
      console.log(("-".repeat(99) + key).repeat(20_000));
      await http.get("${api.url}", { query: { k: key } }); }`,
    'import { writeSync } from "node:fs";',
  );
  project.ingest(
    "early",
    `secrets: ["KEY"], description: process.env.KEY, rows: () => [{ n: process.env.KEY.length }]`,
  );
  project.ingest(
    "cut",
    'secrets: ["WINS"], columns: { a: "DATE" }, rows: ({ secret }) => [{ a: "x".repeat(50) + secret("WINS") }]',
  );
  project.ingest("undeclared", 'rows: ({ secret }) => [{ a: secret("KEY") }]');
  project.ingest("unset", 'secrets: ["API_KEY"], rows: () => []');
  const env = { WINS: "hush-environment" };
  const result = await project.run([], 1, { env });
  expect([result.built, api.requests.map((r) => r.query.k)]).toEqual([["early"], [key]]);
  expect(failureOf(result, "loud").code).toBe("HTTP_ERROR");
  expect(failureOf(result, "undeclared")).toMatchObject({ code: "SECRET_MISSING", line: 2 });
  expect(failureOf(result, "unset")).toMatchObject({ code: "SECRET_MISSING", hint: expect.stringContaining("API_KY") });

  const log = project.read(".croft/logs/loud.log");
  expect(log).toContain("undefined [redacted] 16");
  expect(log).toContain("[redacted]A== YTp[redacted] YWI6[redacted]A== YWJjOm[redacted]Q=");
  const files = fs
    .readdirSync(project.path(".croft"), { recursive: true, withFileTypes: true })
    .filter((f) => f.isFile());
  for (const file of files)
    expect(fs.readFileSync(`${file.parentPath}/${file.name}`).includes("hush"), file.name).toBe(false);
  expect(result.text).not.toContain("hush");
});
