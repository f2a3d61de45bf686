// What becomes of rows that fail in each().
import { expect, test } from "bun:test";
import { useHarness } from "./harness.ts";
import { on, SpendingProject } from "./spending_project.ts";

useHarness();

const status = (code) => new Response("no", { status: code });

test("an outage is tried again with growing pauses, and the row's earlier answer is not bought again", async () => {
  const project = new SpendingProject(3);
  let down = true;
  project.answer = ({ path, body }) => (path === "/b" && down && body.id > 0 ? status(body.id === 1 ? 503 : 404) : {});
  project.define(`maxFailures: 5, async each({ id }, { http }) {
    for (const path of ["/a", "/b"]) await http.post("${project.api.url}" + path, { id }, { retries: 0 });
    return { id }; }`);
  await project.run([], 0, on("01T09"));
  const tries = [];
  for (const time of ["09:00", "09:01", "09:02", "09:09", "09:10"]) {
    down = time !== "09:10";
    project.sent();
    await project.run(time < "09:02" ? [] : ["--due"], 0, on(`01T${time}`));
    tries.push(project.api.requests.map(({ path, body }) => path + body.id).join());
  }
  expect(tries).toEqual(["/b1", "", "/b1", "", "/b1"]);
  expect(await project.statusOf("t")).toMatchObject({ rows: 2, failedRows: 1, stale: false });
});

test("a 401 stops an asset that has never had an answer, and may pass in one that has", async () => {
  const project = new SpendingProject(3, "maxFailures: 9");
  const { answer } = project;
  project.answer = () => status(401);
  (await project.run([], 1)).problem("HTTP_ERROR");
  expect([project.sent(), (await project.statusOf("t")).failedRows]).toEqual([[0], 0]);
  project.answer = (request) => (request.body.id === 0 ? answer(request) : status(402));
  (await project.run()).problem("ROWS_FAILED");
  project.answer = answer;
  expect((await project.run()).counts("t")).toEqual([2, 0, 0]);
});

test("a refused batch is halved, unless something was paid for it", async () => {
  const project = new SpendingProject(40);
  project.answer = ({ path, body }) => (path === "/" && body.some((id) => id % 17 === 3) ? status(422) : body);
  const each = (first) => `batch: 16, concurrency: 3, maxFailures: 40, async each(rows, { http }) {
    const ids = rows.map((r) => r.id); ${first}
    return (await http.post("${project.api.url}", ids)).json().map((id) => ({ id })); }`;
  project.define(each(`await http.post("${project.api.url}/paid", ids);`));
  expect((await project.run()).step("t")).toMatchObject({ requests: 6, rows: { total: 0 } });
  project.define(each(""));
  project.sent();
  await project.run(["t"]);
  const paid = project.api.requests
    .map(({ body }) => body)
    .filter((ids) => ids.every((id) => id % 17 !== 3))
    .flat();
  expect(paid).toHaveLength(37);
  expect((await project.croft(["logs", "t", "--failed"])).data.failedRows.map(({ key }) => key)).toEqual([
    "id 3",
    "id 20",
    "id 37",
  ]);
});

test("with skipInvalid a row whose output breaks a check fails alone, and keeps its earlier output", async () => {
  const project = new SpendingProject(12);
  const each = (options) =>
    project.define(`skipInvalid: true, ${options} checks: ["t.v >= 0", "not_null(v)"], key: ["id", "n"],
      each: ({ id, v }) => [{ id, n: 0, v: 0 }, { id, n: 1, v }]`);
  each("");
  await project.run();
  project.items(13, "CASE id WHEN 1 THEN -1 WHEN 12 THEN NULL ELSE id + 1 END");
  expect((await project.run()).problem("ROWS_FAILED").message).toContain("id 1: its output fails `t.v >= 0`");
  expect(
    await project.rows("SELECT id, sum(v)::BIGINT, count(*) FROM t WHERE id IN (1, 2, 12) GROUP BY id ORDER BY id"),
  ).toEqual([
    [1, 1, 2],
    [2, 3, 2],
  ]);

  project.items(13, "-5");
  (await project.run([], 3)).problem("CHECK_FAILED");
  project.items(13, "if(id < 3, -6, 1)");
  each("maxFailures: 2,");
  (await project.run([], 3)).problem("CHECK_FAILED");
  each("maxFailures: 3,");
  expect((await project.run()).problem("ROWS_FAILED").details.rows).toBe(3);
});
