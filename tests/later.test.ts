// Jobs that take hours: ctx.later(), ctx.fresh(), and the templates for the providers' batch APIs.
import { expect, test } from "bun:test";
import { anthropic, openai } from "./batch_providers.ts";
import { Project, useHarness } from "./harness.ts";
import { confirmed } from "./paid_project.ts";
import { jobProject, on, USAGE } from "./spending_project.ts";

useHarness();

test.each([
  ["openai", openai, "OPENAI", "/v1"],
  ["anthropic", anthropic, "ANTHROPIC", ""],
])("the template for %s starts a job once, and sends again only what expired", async (name, mock, prefix, path) => {
  const provider = mock();
  const project = new Project(null);
  await project.croft(["init"]);
  await confirmed(project, ["delete", "example_sales"]);
  project.remove("assets/example_sales.ts");
  project.linkPackages();
  project.items(5);
  await project.croft(["new", "transform", "t", "--batch", name]);
  project.edit("assets/t.ts", "  //   price:", '  budget: { tokens: 9999, per: "day" }, price:');
  project.sql("reader", "SELECT count(label) AS n FROM t");
  const at = (time) => ({
    env: { ...on(time).env, [`${prefix}_API_KEY`]: "made-up", [`${prefix}_BASE_URL`]: provider.url + path },
  });

  await project.croft(["preview", "t"], 0, at("01T08"));
  expect((await project.run([], 0, at("01T09"))).step("t")).toMatchObject({ status: "ok", waitingRows: 5 });
  await project.croft(["validate", "--types"], 0, at("01T09"));
  expect((await project.run(["--due"], 0, at("01T09:09"))).data.steps).toEqual([]);
  provider.down = true;
  (await project.run(["--due"], 0, at("01T09:10"))).problem("ROWS_FAILED");
  provider.down = false;
  provider.end((prompt) => (prompt.includes('"id":1') ? "invalid" : prompt.includes('"id":3') ? "expired" : "ok"));
  const collected = await project.run(["--due"], 0, at("01T10"));
  expect(collected.step("t")).toMatchObject({ rows: { added: 3 }, tokens: { input: 60, output: 15 } });
  expect(collected.built).toEqual(["t", "reader"]);

  await project.run(["--due"], 0, at("01T10:01"));
  provider.end();
  await project.run(["--due"], 0, at("01T11"));
  expect(provider.jobs.map(({ requests }) => requests.length)).toEqual([5, 1]);
  expect(await project.rows("SELECT id, label FROM t ORDER BY id")).toEqual([
    [0, "row-0"],
    [2, "row-2"],
    [3, "row-0"],
    [4, "row-4"],
  ]);
  expect((await project.croft(["logs", "t", "--failed"])).data.failedRows).toMatchObject([
    { key: "id 1", message: "bad prompt" },
  ]);
});

test("a call comes back with the very same rows, whatever became of them", async () => {
  const { project, jobs } = jobProject(4);
  await project.run([], 0, on("01T09"));
  // Row 0 goes, row 1 changes, and all get a column and a wider type.
  project.sql(
    "items",
    "-- key: id\nSELECT id, if(id = 1, 9, id)::DOUBLE AS v, NULL::VARCHAR AS more FROM range(1, 4) AS r(id)",
  );
  await project.run([], 0, on("01T09:01"));
  expect((await project.statusOf("t")).waitingRows).toBe(4);

  jobs[1].done = true;
  await project.run(["--fresh"], 0, on("10T09"));
  jobs[0].done = true;
  const last = await project.run([], 0, on("10T10"));
  expect(jobs.map(({ rows }) => rows.length)).toEqual([4, 1]);
  const table = () => project.rows("SELECT id, v FROM t ORDER BY id");
  expect(await table()).toEqual([
    [0, 0],
    [1, 9],
    [2, 2],
    [3, 3],
  ]);
  expect(await project.statusOf("t")).toMatchObject({ waitingRows: 0, stale: false });

  await confirmed(project, ["undo", last.data.runId]);
  expect((await project.statusOf("t")).waitingRows).toBe(3);
});

test("rows that have waited keep their answers whatever the code throws, until --redo names them", async () => {
  const { project, jobs } = jobProject(3);
  await project.run([], 0, on("01T09"));
  jobs[0].done = "garbled";
  for (const time of ["01T10", "01T11"]) (await project.run([], 1, on(time))).problem("ASSET_CODE_ERROR");
  expect(jobs).toHaveLength(1);
  await project.run(["t", "--redo", "true"], 0, on("01T12"));
  jobs[1].done = true;
  expect((await project.run([], 0, on("01T13"))).counts("t")).toEqual([3, 0, 0]);
  expect(jobs).toHaveLength(2);

  project.items(4);
  project.edit("assets/t.ts", '"10m"', '"soon"');
  expect((await project.run([], 1)).problem("ASSET_CODE_ERROR").message).toContain("`soon`");
});

test("under a cap in tokens, only as many jobs run as calls may be in flight", async () => {
  const { project, jobs } = jobProject(70, 'concurrency: 2, budget: { tokens: 2500, per: "day" },');
  const { answer } = project;
  project.answer = (request) => ({ ...answer(request), usage: jobs[request.query.job]?.done && USAGE });
  const tick = async (time, exit = 0) => {
    const run = await project.run(["--due"], exit, on(time));
    for (const job of jobs) job.done = true;
    return run;
  };
  expect((await project.run([], 0, on("01T09"))).problem("JOBS_CAPPED").message).toContain("2 jobs");
  await project.run([], 0, on("01T09:01"));
  expect((await tick("01T09:02")).data.steps).toEqual([]);
  expect(jobs.length).toBe(2);
  await tick("01T10");
  (await tick("01T11", 5)).problem("BUDGET_SPENT");
  expect(jobs.length).toBe(4);
  await project.run([], 0, on("02T00"));
  await tick("02T00:01");
  await tick("02T01");
  await tick("02T02");
  expect(jobs.map(({ rows }) => rows.length)).toEqual(Array(7).fill(10));
  expect(await project.value("SELECT count(*) FROM t")).toBe(70);
});

test("an undo says which jobs it would start again", async () => {
  const { project } = jobProject(3);
  const paidAgain = async ({ data }) =>
    (await project.croft(["undo", data.runId], 5)).problems[0].message.split(". ")[1];
  await project.run(["items", "--only"]);
  const started = await project.run([], 0, on("01T09"));
  const polled = await project.run([], 0, on("01T10"));
  expect(await paidAgain(started)).toBe("`t` would pay again for 3 rows");
  expect(await paidAgain(polled)).toBe("No row would be paid for again");
});
