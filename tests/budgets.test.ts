// Prices, budgets and caps, and what tells where the money went.
import { expect, test } from "bun:test";
import { gate, mockApi, until, useHarness } from "./harness.ts";
import { on, SpendingProject, USAGE } from "./spending_project.ts";

useHarness();

const PRICE = "price: { input: 10, output: 10 }";

test("a budget counts previews, keeps to the project's days, and follows a rename", async () => {
  const project = new SpendingProject(12, `confirmAbove: 2, ${PRICE}, budget: { dollars: 0.05, per: "day" }`, {
    timezone: "Asia/Kathmandu",
  });
  await project.run(["items", "--only"]);
  await project.croft(["preview", "t", "--where", "id >= 10"], 0, on("01T09"));
  const first = await project.run([], 5, on("01T10"));
  expect(first.problem("BUDGET_SPENT").details).toMatchObject({
    dollars: 0.05,
    per: "day",
    renewsAt: "2026-03-02T00:00:00.000+05:45",
  });
  expect([first.step("t").dollars, first.token, project.sent()]).toEqual([0.03, undefined, [10, 11, 0, 1, 2]]);

  await project.croft(["rename", "t", "u"]);
  await project.run([], 5, on("01T18:14"));
  await project.run([], 5, on("01T18:15"));
  // A clock that is set back finds the later spending.
  await project.run([], 5, { env: { CROFT_NOW: "2026-02-01T00:00:00Z" } });
  expect(project.sent()).toEqual([3, 4, 5, 6, 7]);
  expect((await project.croft(["describe", "u"], 0, on("02T01"))).data.spend).toEqual({
    today: { requests: 5, tokens: 5000, dollars: 0.05 },
    month: { requests: 10, tokens: 10_000, dollars: 0.1 },
    total: { requests: 10, tokens: 10_000, dollars: 0.1 },
  });
});

test("a budget holds across a kill and beside a preview, and a lost count is asked about", async () => {
  const project = new SpendingProject(30, 'concurrency: 3, budget: { requests: 8, per: "month" }');
  await project.run(["items", "--only"]);
  const held = gate();
  project.answer = () => held.opened.then(() => ({ label: "x" }));
  const killed = project.start(["run"], on("01T09"));
  await until(() => project.api.requests.length === 3);
  killed.kill("SIGKILL");
  await killed.done;
  held.open();
  await Promise.all([
    project.run([], 5, on("02T09")),
    project.croft(["preview", "t", "--where", "id > 20"], 5, on("02T09")),
  ]);
  expect(project.sent()).toHaveLength(8);
  await project.run(["--max-requests", "2"], 5, { env: { CROFT_NOW: "2026-04-01T00:00:00Z" } });
  project.sent();

  for (const lose of [
    () => project.write(".croft/spend/t/spend.sqlite", "damaged ".repeat(99)),
    () => project.remove(".croft"),
  ]) {
    lose();
    expect((await project.croft(["preview", "t"], 5, on("03T09"))).problem("BUDGET_SPENT").message).toContain("lost");
    const asked = await project.run([], 5, on("03T09"));
    expect([asked.problem("CONFIRMATION_REQUIRED").message, project.sent()]).toEqual([
      expect.stringContaining("lost"),
      [],
    ]);
    await project.croft(["confirm", asked.token], 5, on("03T09"));
    expect(project.sent()).toHaveLength(8);
  }
});

test("a cap that could never bite is an error, and a second run pays nothing for that", async () => {
  const project = new SpendingProject(9, "budget: { tokens: 5000 }");
  project.answer = () => ({ label: "x" });
  for (const ids of [[0], []]) {
    expect((await project.run([], 1)).problem("USAGE_NOT_REPORTED").message).toContain("the budget");
    expect(project.sent()).toEqual(ids);
  }
  project.each("");
  (await project.run(["--max-tokens", "9"], 1)).problem("USAGE_NOT_REPORTED");
  expect((await project.run(["--max-dollars", "1"], 2)).problem("USAGE_ERROR").message).toContain("no `price`");
  (await project.run(["--max-dollars", "1,5"], 2)).problem("USAGE_ERROR");

  project.each("price: { request: 0.1 }, budget: { dollars: 0.3 }");
  await project.run([], 5);
  expect(project.sent()).toEqual([1, 2, 3]);
  for (const options of [
    "budget: { dollars: 1 }",
    'budget: { per: "day" }',
    "budget: { request: 1 }",
    "price: { input: -1 }",
    "price: 3",
  ]) {
    project.each(options);
    expect((await project.croft(["validate"], 2)).codes, options).toEqual(["ASSET_INVALID"]);
  }
});

test("a chat stream without usage is an error beside answers that have it, and dollars are printed short", async () => {
  const project = new SpendingProject(9);
  const stream = 'data: {"choices":[{"delta":{"content":"x"}}]}\n\ndata: [DONE]\n\n';
  project.answer = ({ path }) => (path === "/chat" ? new Response(stream) : { usage: USAGE });
  project.define(`price: { input: 0.1 }, budget: { dollars: 1 }, async each({ id }, { http }) {
    for (const path of ["/embed", "/chat"]) await http.post("${project.api.url}" + path, { id });
    return { id }; }`);
  const run = await project.run([], 1);
  expect(run.problem("USAGE_NOT_REPORTED")).toMatchObject({
    message: expect.stringContaining("/chat"),
    hint: expect.stringContaining("include_usage"),
  });
  expect(project.sent()).toEqual([0, 0]);
  expect(run.text).toContain('"dollars":9e-5');
  const described = (await project.croft(["describe", "t"], null)).text;
  expect(described).toContain("It stops at its budget of $1.00 a run.");
  expect(described).not.toContain("asks first");
});

test("a budget stands in for the cost guard only where croft can count", async () => {
  const project = new SpendingProject(3, "confirmAbove: 1, budget: { requests: 5 }");
  project.edit(
    "assets/t.ts",
    "async each(r, { http }) {",
    "async each(r, { http }) { if (r.id < 0) new WebSocket(r.v);",
  );
  (await project.run([], 5)).problem("LARGE_REPROCESS");
});

test("estimates leave out what would be replayed, and a token keeps its cap", async () => {
  const project = new SpendingProject(20, `confirmAbove: 10, ${PRICE}`);
  await project.run(["items", "--only"]);
  expect((await project.run(["--dry-run"])).step("t").estimate).toEqual({
    rows: 20,
    requests: 20,
    tokens: null,
    dollars: null,
  });
  expect((await project.croft(["preview", "t", "--rows", "4"])).data.assets[0].dollars).toBe(0.04);
  expect((await project.run(["--dry-run"])).step("t").estimate).toEqual({
    rows: 20,
    requests: 16,
    tokens: 16_000,
    dollars: 0.16,
  });
  expect((await project.plain(["run", "--dry-run"])).stdout.replaceAll(/\s+/g, " ")).toContain(
    "20 rows, about 16 requests, 16,000 tokens, $0.16",
  );

  const asked = await project.run(["--max-tokens", "2500"], 5);
  expect(asked.envelope.confirmation.impact).toMatchObject({ estimatedRequests: 16, estimatedDollars: 0.16 });
  expect((await project.croft(["confirm", asked.token], 5)).step("t")).toMatchObject({ requests: 3, replayed: 4 });
});

test("a schedule goes on when the budget renews, and alerts once", async () => {
  const hook = mockApi(() => ({}));
  const project = new SpendingProject(0, 'budget: { requests: 2, per: "day" }', { notify: { webhook: hook.url } });
  project.remove("assets/items.sql");
  const feed = (count) =>
    project.write("files/items.ndjson", Array.from({ length: count }, (_, id) => `{"id":${id}}\n`).join(""));
  project.ingest("items", 'file: "files/items.ndjson", key: "id", schedule: "daily at 06:00"');
  feed(1);
  await project.run([], 0, on("01T07"));
  feed(6);
  const sent = [];
  for (const time of ["02T06", "02T23", "03T00", "03T06", "04T00"]) {
    project.sent();
    await project.run(["--due"], null, on(time));
    sent.push(project.sent());
  }
  expect(sent).toEqual([[1, 2], [], [3, 4], [], [5]]);
  expect(hook.requests.map(({ body }) => body.problems[0]?.code ?? body.ok)).toEqual(["BUDGET_SPENT", true]);
});

test("`logs --calls` finds a row's requests, and holds no secret", async () => {
  const project = new SpendingProject(4);
  project.write(".env", "KEY=s3cr3t-value\n");
  project.answer = ({ body }) => (body.includes(3) ? new Response("no", { status: 500 }) : { usage: USAGE });
  project.define(`secrets: ["KEY"], batch: 3, maxFailures: 1, async each(rows, { http, secret }) {
    await http.post("${project.api.url}/" + secret("KEY") + "?api_key=typed-in&n=1", rows.map((r) => r.id), { retries: 0 });
    return rows.map(({ id }) => ({ id })); }`);
  await project.run();
  const calls = async (...args) => (await project.croft(["logs", "t", "--calls", ...args])).data.calls;
  const all = await calls();
  expect(all).toMatchObject([
    {
      key: [{ id: 0 }, { id: 1 }, { id: 2 }],
      method: "POST",
      status: 200,
      tokens: { input: 900, output: 100 },
      replayed: false,
    },
    { key: { id: 3 }, status: 500 },
  ]);
  expect(JSON.stringify(all)).not.toMatch(/s3cr3t|typed-in/);
  project.items(2);
  await project.run(["items", "--only"]);
  for (const [where, which] of [
    ["v = 1", 0],
    ["id = 3", 1],
    ["status >= 500", 1],
  ])
    expect(await calls("--where", where), where).toEqual([all[which]]);
  (await project.croft(["logs", "t", "--calls", "--where", "nope = 1"], 2)).problem("UNKNOWN_COLUMN");
  expect((await project.plain(["logs", "t", "--calls"])).stdout).toMatch(/id 0 and 2 more +200 .* 1,000 +POST http/);
});

test("`preview --where` shows old and new output for rows that are built", async () => {
  const project = new SpendingProject(20, "");
  await project.run();
  project.sent();
  project.answer = ({ body }) => ({ label: `${body.prompt} ${body.id}` });
  project.each("", '{ id: r.id, prompt: "new" }');
  const { stdout } = await project.plain(["preview", "t", "--where", "v % 2 = 0"]);
  expect(stdout.match(/label (\d+) (->|→) new \1/g)).toHaveLength(10);
  expect((await project.run(["t", "--redo", "v % 2 = 0"])).step("t")).toMatchObject({ requests: 0, replayed: 10 });
  (await project.croft(["preview", "items", "--where", "id = 1"], 2)).problem("USAGE_ERROR");
});
