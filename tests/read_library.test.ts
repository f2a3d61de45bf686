// "@zabaca/croft/read", packed and installed as an app would have it.
import { expect, test } from "bun:test";
import { cpSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { CHECKOUT, CROFT, mockApi, onEnd, Project, succeed, useHarness } from "./harness.ts";
import { ENDLESS, serve } from "./server.ts";

useHarness();

const succeedIn = (command, cwd, env) => succeed(command, { cwd, env: { PATH: process.env.PATH, HOME: cwd, ...env } });

async function newApp() {
  const app = new Project(null);
  cpSync((await app.croft(["version"])).data.package, app.path("node_modules/@zabaca/croft"), { recursive: true });
  return app;
}

const CALLS = `
  const attempt = (...call) => query(...call).catch((error) => error instanceof ReadError && error.problem.code === error.code && error.code);
  Promise.all([
    attempt("SELECT id, 1.50 AS d FROM items WHERE id < $1 ORDER BY id", [2]),
    attempt("SELECT $1 AS a, $2 AS b, $3::BIGINT AS c, $4::TIMESTAMPTZ AS d, $5 AS e", [true, undefined, 2n ** 60n, new Date(0), "--json"]),
    attempt("SELECT $1::JSON AS j, 9007199254740994::DOUBLE AS d", ['[1234567890123456789,"a,1234567890123456789",0.1234567890123456]']),
    attempt("FROM range(60)").then((rows) => rows.length),
    attempt("FROM items", [], { limit: 2 }),
    attempt("FROM nothing"),
    attempt("SELECT $1", [[1]]),
    attempt("${ENDLESS}", [], { timeoutMs: 50 }),
  ]).then((answers) => console.log(JSON.stringify(answers)));`;

const ANSWERS = [
  [0, 1].map((id) => ({ id, d: "1.50" })),
  [{ a: true, b: null, c: String(2n ** 60n), d: "1970-01-01T00:00:00+00:00", e: "--json" }],
  [{ j: ["1234567890123456789", "a,1234567890123456789", 0.1234567890123456], d: 2 ** 53 + 2 }],
  60,
  "QUERY_TOO_MANY_ROWS",
  "UNKNOWN_TABLE",
  "USAGE_ERROR",
  "TIMEOUT",
];

test("the program, the project's server and a url give the same answers, on Node.js and Bun", async () => {
  const project = new Project();
  project.items(3);
  await project.run();
  const app = await newApp();
  app.write("main.mjs", `import { query, ReadError } from "@zabaca/croft/read"; ${CALLS}`);
  app.write("main.cjs", `const { query, ReadError } = require("@zabaca/croft/read"); ${CALLS}`);
  const ask = async (command, env) => JSON.parse(await succeedIn(command, app.root, env));
  const [node, bun] = [
    ["node", "main.mjs"],
    [process.execPath, "main.mjs"],
  ];
  const found = { CROFT_PROJECT: project.path("assets"), CROFT_BIN: app.path("missing") };
  const byProgram = { ...found, CROFT_BIN: CROFT };

  expect((await ask(node, { CROFT_PROJECT: app.root }))[0]).toBe("PROJECT_NOT_FOUND");
  expect((await ask(node, found))[0]).toBe("SERVE_UNAVAILABLE");
  expect(await ask(bun, byProgram)).toEqual(ANSWERS);

  const large = 'require("@zabaca/croft/read").query("SELECT $1", ["x".repeat(5e6)]).catch((e) => console.log(e.code))';
  expect(await succeedIn(["node", "-e", large], app.root, byProgram)).toBe("LIMIT_EXCEEDED\n");

  const server = await serve(project);
  const proxy = mockApi(() => ({}));
  for (const command of [node, bun]) expect(await ask(command, { ...found, HTTP_PROXY: proxy.url })).toEqual(ANSWERS);
  expect(proxy.requests).toEqual([]);
  const remote = { CROFT_URL: `${server.url}/`, CROFT_SERVE_TOKEN: server.token };
  expect(await ask(["node", "main.cjs"], remote)).toEqual(ANSWERS);
  expect((await ask(node, { ...remote, CROFT_SERVE_TOKEN: "no" }))[0]).toBe("SERVE_UNAUTHORIZED");

  // Neither a copy of the project nor a server that was killed is taken for one that is served.
  const copy = new Project();
  copy.write(".croft/serve.json", project.read(".croft/serve.json"));
  expect((await ask(node, { ...found, CROFT_PROJECT: copy.root }))[0]).toBe("SERVE_UNAVAILABLE");
  server.kill("SIGKILL");
  await server.done;
  expect(await ask(node, byProgram)).toEqual(ANSWERS);
});

test("npm packs it, its types take a project's rows, and the example app shows them", async () => {
  const app = new Project(null);
  const { package: folder } = (await app.croft(["version"])).data;
  const tarball = (await succeedIn(["npm", "pack", "--offline", "--silent", folder], app.root)).trim();
  mkdirSync(app.path("node_modules/@zabaca/croft"), { recursive: true });
  await succeedIn(["tar", "-xzf", tarball, "--strip-components=1", "-C", "node_modules/@zabaca/croft"], app.root);
  await app.croft(["init", "data"]);
  app.write("data/assets/prices.sql", "-- key: id\nSELECT 1 AS id, 1.50 AS price");
  await succeedIn([CROFT, "run"], app.path("data"));

  app.write(
    "src/main.mts",
    `import { query, ReadError, type RowOf } from "@zabaca/croft/read";
    const [row] = await query<RowOf<"prices">>("FROM prices", [1n], { limit: 1 });
    export const values: [number, string | null, ReadError["code"]] = [row.id, row.price, ""];
    // @ts-expect-error
    export const price: number | null = row.price;
    // @ts-expect-error
    export type Missing = RowOf<"price">;`,
  );
  app.write(
    "tsconfig.json",
    JSON.stringify({
      compilerOptions: { strict: true, noEmit: true, module: "nodenext", target: "es2022", types: [] },
      include: ["src", "data/.croft/types"],
      exclude: ["data/.croft/types/_*"],
    }),
  );
  await succeedIn([join(CHECKOUT, "node_modules/.bin/tsc"), "-p", "."], app.root);

  cpSync(join(CHECKOUT, "examples/dashboard/app.js"), app.path("app.mjs"));
  const env = { PORT: "0", PATH: `${dirname(CROFT)}:${process.env.PATH}` };
  const site = Bun.spawn(["node", "app.mjs"], { cwd: app.root, env });
  onEnd(() => site.kill());
  const url = Buffer.from((await site.stdout.getReader().read()).value)
    .toString()
    .trim();
  expect(await (await fetch(`${url}/?region=north`)).text()).toMatch(
    /Revenue: north.*garden twine<td align="right">\d+\.\d\d/s,
  );
  expect((await fetch(url)).status).toBe(200);
});
