// `croft test` and `croft new test`.
import { expect, test } from "bun:test";
import { mockApi, Project, useHarness } from "./harness.ts";

useHarness();

const HEAD = 'import { expect, test } from "bun:test"; import { build } from "@zabaca/croft/test";\n';

async function shop(url) {
  const project = new Project();
  project.write(".env", "KEY=the-real-key\n");
  project.sql(
    "orders",
    `-- key: id
     SELECT 1 AS id, DATE '2026-03-01' AS day, 1.50::DECIMAL(9,2) AS price, 'the-real-key' AS "odd name", [1] AS tags,
       9007199254740993 AS big, 'hi'::BLOB AS bytes, TIMESTAMPTZ '2026-03-01 10:00:00.123456Z' AS seen, '{"a":1}'::JSON AS j`,
  );
  project.sql(
    "marts/daily",
    '-- key: day\n-- check: total >= 0\nSELECT day, sum(price) AS total, max("odd name") AS odd FROM orders GROUP BY 1',
  );
  project.sql("copy", "FROM orders");
  project.transform(
    "labels",
    `inputs: ["orders"], key: "id", incremental: true, secrets: ["KEY"], maxFailures: 5,
     each: async ({ id }, { secret }) => {
       const response = await fetch("${url}/v1", { method: "POST", body: JSON.stringify({ id, key: secret("KEY") }) });
       return { id, ...(await response.json()) } }`,
  );
  await project.run(["--exclude", "labels"]);
  return project;
}

test("assets are built from given rows, with no real table, network or secret", async () => {
  const api = mockApi(() => ({}));
  const project = await shop(api.url);
  project.ingest(
    "feed",
    'key: "n", async *rows({ http }) { yield (await http.get("https://api.invalid/a", { query: { p: 2 } })).json() }',
  );
  project.ingest(
    "sockets",
    `async *rows() { await new Promise((done, failed) => get("${api.url}", done).on("error", failed)) }`,
    'import { get } from "node:http";',
  );
  project.ingest("around", `async *rows() { yield (await Bun.fetch("${api.url}")).json() }`);
  project.sql("near", "SELECT 1 AS amount, 2 AS amounts");
  project.sql("nearer", "FROM near");
  project.write(
    "tests/deep/all.test.ts",
    `${HEAD}const daily = (...orders) => build("daily", { inputs: { orders } });
     const labels = (options) => build("labels", { inputs: { orders: [{ id: 2 }, { id: 1 }] }, ...options });
     const fails = (rows, code, words = "") => expect(rows).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
     test("types", async () => expect(await daily({ day: "2020-01-02", price: 1 }, { DAY: "2020-01-01", price: "0.10", "odd name": "x" }))
       .toEqual([{ day: "2020-01-01", total: "0.10", odd: "x" }, { day: "2020-01-02", total: "1.00", odd: null }]));
     test("none", async () => expect(await Promise.all([build("daily"), daily()])).toEqual([[], []]));
     test("checks", () => fails(daily({ day: "2020-01-01", price: -1 }), "CHECK_FAILED", "-1.00"));
     test("inexact", () => fails(daily({ price: 1.234 }), "TYPE_PIN_VIOLATION", "orders"));
     test("column", () => fails(daily({ prise: 1 }), "UNKNOWN_COLUMN", "price"));
     test("input", () => fails(build("daily", { inputs: { order: [] } }), "UNDECLARED_INPUT", "orders"));
     test("http", async () => {
       const http = (request) => ({ url: request.url, key: request.json().key, env: process.env.KEY ?? null });
       const row = { url: "${api.url}/v1", key: "secret-of-a-test", env: null };
       expect(await labels({ http })).toEqual([{ id: 1, ...row }, { id: 2, ...row }]);
       expect((await labels({ http, secrets: { KEY: "mine" } }))[0].key).toBe("mine");
       expect(await build("feed", { http: ({ url }) => Response.json({ n: 1, url }) })).toEqual([{ n: 1, url: "https://api.invalid/a?p=2" }]);
     });
     test("unanswered", () => fails(labels(), "REQUEST_NOT_ANSWERED", "POST"));
     test("own error", () => expect(labels({ http() { throw new Error("mine") } })).rejects.toThrow("mine"));
     test("network", async () => {
       await fails(build("sockets"), "REQUEST_NOT_ANSWERED", "no network");
       await fails(build("around"), "ASSET_CODE_ERROR");
       await expect(fetch("${api.url}")).rejects.toThrow("no network");
       await expect(Bun.fetch("${api.url}")).rejects.toThrow();
     });
     test("like names", async () =>
       expect(await build("nearer", { inputs: { near: [{ amount: 5 }] } })).toEqual([{ amount: 5, amounts: null }]));
     test("place", async () => expect((await daily({ prise: 1 }).catch((e) => e)).message).not.toContain(".js"));
     test.skip("later", () => {});`,
  );
  const before = Bun.file(project.path("warehouse.duckdb")).lastModified;
  const run = await project.croft(["test"], 0, { env: { KEY: "from-the-shell" } });
  expect(run.data).toMatchObject({ passed: 12, failed: 0, skipped: 1 });
  expect([api.requests, Bun.file(project.path("warehouse.duckdb")).lastModified]).toEqual([[], before]);
  expect((await project.croft(["logs", "--runs"])).data.runs).toHaveLength(1);
});

test("a test starts from real rows, and a failure shows the rows that differ at its line", async () => {
  const project = await shop("https://api.invalid");
  expect((await project.croft(["test"])).data).toMatchObject({ passed: 0, failed: 0 });
  for (const asset of ["copy", "daily"])
    await project.croft(["new", "test", asset]).then((made) => made.problem("REAL_ROWS_COPIED"));
  await project.croft(["new", "test", "copy"], 2);
  expect(project.read("tests/copy.test.ts")).toContain("9007199254740993n");
  expect(project.read("tests/copy.test.ts")).not.toContain("the-real-key");
  expect((await project.croft(["test"])).data.passed).toBe(2);
  expect((await project.croft(["test", "--exclude", "marts/"])).data.passed).toBe(1);

  project.edit("assets/marts/daily.sql", "sum(price)", "sum(price * 2)");
  const line =
    project
      .read("tests/daily.test.ts")
      .split("\n")
      .findIndex((text) => text.includes("expect(rows)")) + 1;
  const { stderr, stdout } = await project.plain(["test", "marts/"]);
  expect(stdout).toBe("0 tests passed, 1 failed.\n");
  expect(stderr).toContain(`tests/daily.test.ts:${line}`);
  expect(stderr).toMatch(/- +"total": "1.50",\n +\+ +"total": "3.00"/);

  await project.croft(["new", "test", "labels"]);
  expect((await project.croft(["test", "labels"], 1)).problem("TEST_FAILED")).toMatchObject({
    line: 6,
    details: { output: expect.stringContaining("REQUEST_NOT_ANSWERED") },
  });
  expect((await project.croft(["test", "cpy"], 2)).problem("USAGE_ERROR").hint).toContain("`copy`");
  project.write("assets/broken.test.ts", 'import "nowhere";');
  expect((await project.croft(["test", "broken"], 1)).problem("TEST_FAILED").file).toBe("assets/broken.test.ts");
  project.write("assets/broken.test.ts", `${HEAD}test("leaves", () => process.exit(0));`);
  await project.croft(["test", "broken"], 1);
  project.write(
    "assets/broken.test.ts",
    `${HEAD}test("forgets", () => { build("daily").then(() => expect(1).toBe(2)) });`,
  );
  expect((await project.croft(["test", "broken"], 1)).text).toContain("still running");
});
