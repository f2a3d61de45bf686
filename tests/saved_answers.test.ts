// What outages, throws, new batches and a lost store do to the answers that were paid for.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { confirmed, PER_ROW, paidProject, SDKS } from "./paid_project.ts";

useHarness();

const ASK = '{ model: "m", max_tokens: 9, messages: [], id: r.id }';
const STORE = ".croft/responses/a/responses.sqlite";

const status = (code, headers = {}) => new Response("", { status: code, headers });
const sentTo = (api, path) => api.requests.filter((request) => request.path.startsWith(path));
const each = (body, options = "") => `${PER_ROW}, ${options} async each(r, { http }) { ${body}; return { id: r.id }; }`;

function withItems(count) {
  const project = new Project();
  project.items(count);
  project.linkPackages();
  return project;
}

test("the tries of one POST share an Idempotency-Key, also an SDK's", async () => {
  const project = withItems(2);
  const api = mockApi(({ path }) => (sentTo(api, path).length === 1 ? status(503, { "retry-after-ms": "1" }) : {}));
  const calls = {
    plain: `http.post("${api.url}/plain", {})`,
    openai: `new OpenAI({ apiKey: "k", baseURL: "${api.url}/openai" }).chat.completions.create(${ASK})`,
    claude: `new Anthropic({ apiKey: "k", baseURL: "${api.url}/claude" }).messages.create(${ASK})`,
    own: `http.post("${api.url}/own", {}, { headers: { "idempotency-key": "row " + r.id } })`,
  };
  for (const [name, call] of Object.entries(calls)) project.transform(name, each(`await ${call}`), SDKS);
  await project.run();
  const keys = (name) => sentTo(api, `/${name}`).map(({ headers }) => headers["idempotency-key"]);
  for (const name of Object.keys(calls)) expect(keys(name).map((key) => keys(name).indexOf(key))).toEqual([0, 0, 2]);
  expect(keys("own")).toEqual(["row 0", "row 0", "row 1"]);
});

test("an outage on a later request costs no earlier answer, but a refusal does", async () => {
  const project = withItems(1);
  let down = true;
  const api = mockApi(async ({ path, query }) => {
    if (path === "/first/beside") await until(() => project.exists("failed"));
    return down && path.startsWith("/second") ? status(+path.split("/")[2], query) : {};
  });
  const second = (code) => `http.post("${api.url}/second/${code}", {}, { retries: 0 })`;
  const calls = {
    plain: `await ${second(503)}`,
    limited: `await ${second(429)}`,
    own_words: `if (!(await fetch("${api.url}/second/500")).ok) throw new Error("down")`,
    sdk: `await new OpenAI({ apiKey: "k", maxRetries: 0, baseURL: "${api.url}/second/502" }).chat.completions.create(${ASK})`,
    told_to_retry: `await ${second("409?x-should-retry=true")}`,
    refused: `await ${second(400)}`,
  };
  const first = (name) => `await http.post("${api.url}/first/${name}", {});`;
  for (const [name, call] of Object.entries(calls)) project.transform(name, each(first(name) + call), SDKS);
  project.transform(
    "whole",
    `inputs: ["items"], async *rows({ http }) { ${first("whole")} ${calls.plain}; yield { a: 1 }; }`,
  );
  const failing = `fetch("${api.url}/second/503").finally(() => Bun.write("failed", ""))`;
  const both = `await Promise.all([fetch("${api.url}/first/beside"), ${failing}])`;
  project.transform("beside", each(`if (!(${both}).every((res) => res.ok)) throw new Error("down")`));
  expect((await project.run([], 1)).built).toEqual(["items"]);
  down = false;
  await project.run();
  const names = [...Object.keys(calls), "whole", "beside"];
  expect(names.filter((name) => sentTo(api, `/first/${name}`).length !== 1)).toEqual(["refused"]);
});

test("a throw costs no answer that has led to a committed row", async () => {
  const project = withItems(3);
  const api = mockApi(() => ({}));
  const body = `await http.post("${api.url}", { id: r.id }); if (process.env.BROKEN) throw new Error("typo")`;
  project.transform("a", each(body, 'reuse: "1 day", maxFailures: 9,'));
  // The rows that commit are not those that bought the answers.
  await project.croft(["preview", "items", "a"]);
  project.items(3, "id + 1");
  await project.run();
  const broken = { env: { BROKEN: "1" } };
  (await project.croft(["preview", "a", "--rebuild"], null, broken)).problem("ROWS_FAILED");
  (await project.run(["a", "--redo", "true"], 0, broken)).problem("ROWS_FAILED");
  await project.run(["a"]);
  expect(api.requests).toHaveLength(3);
});

test("each range has its own answer, also one that was filed without its range", async () => {
  const project = withItems(2);
  const api = mockApi(({ headers: { range } }) =>
    range ? new Response(range, { status: 206, headers: { "content-range": `${range.replace("=", " ")}/99` } }) : {},
  );
  const part = `(await http.get("${api.url}", { headers: { Range: "bytes=" + r.id + "-9" } })).text`;
  project.transform("a", `${PER_ROW}, reuse: "1 day", each: async (r, { http }) => ({ id: r.id, part: ${part} })`);
  await project.run();
  {
    using db = new Database(project.path(STORE));
    db.run("UPDATE responses SET request = ?", [Bun.SHA256.hash(`GET ${api.url}/\n`, "hex")]);
    db.run("PRAGMA user_version = 0");
  }
  await project.run(["a", "--redo", "true"]);
  expect([api.requests.length, await project.rows("SELECT part FROM a ORDER BY id")]).toEqual([
    2,
    [["bytes=0-9"], ["bytes=1-9"]],
  ]);
});

function batched(options = "") {
  const project = withItems(0);
  const api = mockApi(({ body }) => body.map((id) => id * 2));
  project.transform(
    "a",
    `${PER_ROW}, batch: 4, ${options} async each(rows, { http }) {
      const doubles = (await http.post("${api.url}", rows.map((r) => r.id))).json();
      return rows.map((r, i) => ({ id: r.id, twice: doubles[i] })); }`,
  );
  const items = (ids, v = 0) => project.sql("items", `-- key: id\nSELECT unnest([${ids}]) AS id, ${v} AS v`);
  const right = () => project.value("SELECT count(*)::INT FROM a WHERE twice = 2 * id");
  return { project, items, right, sent: () => api.requests.splice(0).map(({ body }) => body.join("")) };
}

test("a batch is formed again after a preview, whatever has changed around it", async () => {
  const { project, items, right, sent } = batched();
  items([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
  await project.run(["items", "--only"]);
  await project.croft(["preview", "a", "--rows", "6"]);
  expect(sent()).toEqual(["0123", "45"]);
  items([0, 2, 3, 4, 5, 6, 7, 8, 9]);
  await project.run();
  expect([sent(), await right()]).toEqual([["6789", "023"], 9]);
});

test("under reuse, batches are formed again from rows that lie apart, and a stop loses none of them", async () => {
  const { project, items, right, sent } = batched('reuse: "1 day",');
  items([1, 3, 9]);
  await project.run();
  items([1, 2, 3, 4, 9]);
  await project.run();
  expect(sent()).toEqual(["139", "24"]);
  items([0, 1, 2, 3, 4, 5, 6, 7, 9], 1);
  expect((await project.run(["--max-requests", "0"], 5)).step("a").replayed).toBe(1);
  await project.run();
  expect([sent(), await right()]).toEqual([["0567"], 9]);
  await confirmed(project, ["run", "a", "--rebuild"]);
  expect([sent(), await right()]).toEqual([[], 9]);
});

test.each([9000, 0])("a store that has become %d bytes of text is reported", async (size) => {
  const project = withItems(2);
  const api = mockApi(() => ({}));
  project.transform("a", each(`await http.get("${api.url}/" + r.id)`));
  await project.croft(["preview", "items", "a"]);
  project.remove(".croft/responses");
  project.write(STORE, "x".repeat(size));
  const warning = (await project.run()).problem("IO_ERROR");
  expect(warning).toMatchObject({ severity: "warning", asset: "a", message: expect.stringContaining("damaged") });
});

test.each([".croft", ".croft/responses", STORE])("removing %s in mid-run stops it, and costs nothing", async (path) => {
  const project = withItems(20);
  const api = mockApi(() => {
    if (api.requests.length === 5) project.remove(path);
    return {};
  });
  project.transform("a", each(`await http.get("${api.url}/" + r.id)`));
  (await project.run([], 1)).problem("IO_ERROR");
  expect(api.requests).toHaveLength(5);
  await project.run();
  expect([api.requests.length, await project.value("SELECT count(*)::INT FROM a")]).toEqual([20, 20]);
});

test("a wait too long to sit out stops the step, however many rows may fail", async () => {
  const project = withItems(30);
  const api = mockApi(() => status(429, { "retry-after": "3600" }));
  const calls = {
    plain: `http.get("${api.url}/plain")`,
    openai: `new OpenAI({ apiKey: "k", baseURL: "${api.url}/openai" }).chat.completions.create(${ASK})`,
    claude: `new Anthropic({ apiKey: "k", baseURL: "${api.url}/claude" }).messages.create(${ASK})`,
  };
  for (const [name, call] of Object.entries(calls))
    project.transform(name, each(`await ${call}`, "maxFailures: 99,"), SDKS);
  const errors = (await project.run([], 1)).problems.filter((problem) => problem.severity === "error");
  expect(errors.map((p) => [p.code, /60 minutes/.test(p.hint)])).toEqual(Array(3).fill(["HTTP_ERROR", true]));
  expect(api.requests).toHaveLength(3);
});

test("the cost guard allows for reuse", async () => {
  const project = withItems(12);
  const api = mockApi(() => ({}));
  project.transform("a", each(`await http.get("${api.url}/" + (r.id % 3))`, 'reuse: "1 day", confirmAbove: 12,'));
  await project.run();
  const ask = async (...flags) => {
    const asked = await project.run(["a", "--rebuild", ...flags], 5);
    return [asked.envelope.confirmation.impact.estimatedRequests ?? 0, asked.text.includes("has kept 3 answers")];
  };
  expect(await ask()).toEqual([0, true]);
  expect(await ask("--fresh")).toEqual([12, false]);
  project.edit("assets/a.ts", "r.id % 3", "r.id % 3 + 3");
  expect(await ask()).toEqual([3, true]);
});

test("Ctrl-C says that the answers are saved", async () => {
  const held = gate();
  const { project, api } = paidProject(3, (id) => (id === 2 ? held.opened : "label"));
  const running = project.start(["run"]);
  await until(() => api.requests.length === 3);
  running.kill("SIGINT");
  const { exit, stdout, stderr } = await running.done;
  expect([exit, stdout + stderr]).toEqual([130, expect.stringContaining("answers that arrived are saved")]);
});
