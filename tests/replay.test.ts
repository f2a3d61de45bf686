// An answer that arrived is not paid for again; and the limits on what is sent.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { gate, mockApi, onEnd, Project, until, untilLogged, useHarness, withEnoughTime } from "./harness.ts";
import { PER_ROW, SDKS } from "./paid_project.ts";

useHarness();

const loop = (body) => `async *rows({ newRows, http, secret }) { for await (const r of newRows("items")) { ${body} } }`;
const gathering = (row) => `async *rows({ newRows, http }) { const all = await Array.fromAsync(newRows("items"));
  yield await Promise.all(all.map(async (r) => ${row})); }`;
const readingAhead = (row) => `async *rows({ newRows, http }) { const ahead = [];
  for await (const r of newRows("items")) {
    ahead.push((async () => ${row})());
    if (ahead.length === 4) yield await ahead.shift(); }
  for (const output of ahead) yield await output; }`;
const idsAt = (api, path) => api.requests.filter((r) => r.path === path).map((r) => r.body.id);
const tooMany = (seconds) => new Response("", { status: 429, headers: { "retry-after": seconds } });
const storeOf = (project, asset) => project.path(`.croft/responses/${asset}/responses.sqlite`);

function alter(project, asset, sql) {
  using db = new Database(storeOf(project, asset));
  db.run(sql);
}

/** Answers each request with its own number among all, so that a replayed answer can be told from a new one. */
function counter() {
  const api = mockApi(() => ({ n: api.requests.length }));
  return api;
}

async function withItems(count) {
  const project = new Project();
  project.items(count);
  await project.run();
  return project;
}

const events = (list) =>
  new Response(
    list.map((event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`).join(""),
    {
      headers: { "content-type": "text/event-stream" },
    },
  );

function llm({ path, body }) {
  const text = `re ${body.messages[0].content}`;
  if (path.endsWith("/completions")) {
    const usage = { prompt_tokens: 7, completion_tokens: 2 };
    if (!body.stream) return { choices: [{ message: { content: text } }], usage };
    return events([
      ...[...text].map((content) => ({ choices: [{ delta: { content } }], usage: null })),
      { choices: [], usage },
    ]);
  }
  const usage = { input_tokens: 4, cache_read_input_tokens: 3, output_tokens: 2 };
  if (!body.stream) return { content: [{ type: "text", text }], usage };
  return events([
    { type: "message_start", message: { role: "assistant", content: [], usage: { ...usage, output_tokens: 1 } } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 2 } },
    { type: "message_stop" },
  ]);
}

const ASK = '{ model: "m", max_tokens: 9, messages: [{ role: "user", content: String(r.id) }]';

test("both SDKs are replayed and counted, streamed or not", async () => {
  const project = await withItems(3);
  const api = mockApi(llm);
  project.linkPackages();
  project.write(".env", "OPENAI_API_KEY=sk-test-key\nANTHROPIC_API_KEY=sk-test-key\n");
  const [openai, claude] = [
    `new OpenAI({ baseURL: "${api.url}" }).chat.completions`,
    `new Anthropic({ baseURL: "${api.url}" }).messages`,
  ];
  const bodies = {
    a: `a = (await ${openai}.create(${ASK} })).choices[0].message.content;`,
    b: `for await (const c of await ${openai}.create(${ASK}, stream: true })) a += c.choices[0]?.delta.content ?? "";`,
    c: `a = (await ${claude}.create(${ASK} })).content[0].text;`,
    d: `a = await ${claude}.stream(${ASK} }).finalText();`,
  };
  const names = Object.keys(bodies);
  for (const name of names)
    project.transform(
      name,
      `${PER_ROW}, secrets: ["OPENAI_API_KEY", "ANTHROPIC_API_KEY"], ${loop(`let a = ""; ${bodies[name]} yield { id: r.id, a };`)}`,
      SDKS,
    );
  await project.croft(["preview", ...names, "--rows", "2"]);
  const result = await project.run();
  for (const name of names)
    expect(result.step(name), name).toMatchObject({ requests: 1, replayed: 2, tokens: { input: 7, output: 2 } });
  expect(api.requests).toHaveLength(12);
  const all = names.map((name) => `SELECT a FROM ${name}`).join(" UNION ALL ");
  expect(await project.rows(`SELECT a, count(*)::INT FROM (${all}) GROUP BY a ORDER BY a`)).toEqual(
    [0, 1, 2].map((id) => [`re ${id}`, 4]),
  );
  expect(fs.readdirSync(project.path(".croft/responses"))).toEqual([]);
});

test("each kind of request gets the answers it had, in their order", async () => {
  const project = await withItems(4);
  const api = counter();
  const post = (path, body) => `(await http.post("${api.url}/${path}", ${body})).json().n`;
  const bodies = {
    same: loop(`yield { id: r.id, n: ${post("same", "{}")} * 1000 + ${post("same", "{}")} };`),
    form: loop(`const body = new FormData(); body.set("f", new Blob([String(r.id)]), "f.txt");
      yield { id: r.id, ...(await (await fetch(new Request("${api.url}/form", { method: "POST", body }))).json()) };`),
    gathers: gathering(`({ id: r.id, n: ${post("gathers", "{ id: r.id }")} })`),
    mutates: `concurrency: 3, async each(r, { http }) { r.v = Math.random(); return { id: r.id, n: ${post("mutates", "{}")} }; }`,
  };
  const names = Object.keys(bodies);
  for (const name of names) project.transform(name, `${PER_ROW}, ${bodies[name]}`);
  await project.croft(["preview", ...names, "--rows", "3"]);
  const all = `${names.map((name) => `SELECT '${name}', id, n FROM ${name} WHERE id < 3`).join(" UNION ALL ")} ORDER BY ALL`;
  const previewed = await project.rows(all, "--preview");
  const result = await project.run();
  expect(names.map((name) => result.step(name).replayed)).toEqual([6, 3, 3, 3]);
  expect([await project.rows(all), api.requests.length]).toEqual([previewed, 20]);
});

test("what is paid for again: a changed row, an old or damaged answer, --fresh, and a committed row", async () => {
  const project = await withItems(5);
  const api = counter();
  const names = ["altered", "torn", "garbled", "old", "fresh"];
  for (const name of names)
    project.transform(
      name,
      `${PER_ROW}, ${loop(`yield { id: r.id, ...(await http.post("${api.url}/${name}", { id: r.id })).json() };`)}`,
    );
  await project.croft(["preview", ...names]);
  alter(
    project,
    "torn",
    "UPDATE responses SET record = substr(record, 1, length(record) - 1) WHERE id = (SELECT min(id) FROM responses)",
  );
  alter(project, "old", "UPDATE responses SET id = id - 8 * 86400e6 WHERE id = (SELECT max(id) FROM responses)");
  for (const file of fs.readdirSync(project.path(".croft/responses/garbled")))
    project.write(`.croft/responses/garbled/${file}`, "x".repeat(9000));
  project.items(5, "CASE id WHEN 2 THEN -1 ELSE id END");
  api.requests.length = 0;
  await project.run(["items", "fresh", "--fresh", "--only"]);
  await project.run();
  const every = [0, 1, 2, 3, 4];
  expect(names.map((name) => idsAt(api, `/${name}`).sort())).toEqual([[2], [0, 2], every, [2, 4], every]);
  expect((await project.run(["altered", "--redo", "true"])).step("altered")).toMatchObject({
    requests: 5,
    replayed: 0,
  });
});

test("the answer that broke the code is asked for again, and no other", async () => {
  const project = await withItems(4);
  let broken = true;
  const api = mockApi(({ body }) => (broken && body.id === 2 ? new Response("<html>") : { n: 1 }));
  const row = (path) => `({ id: r.id, ...(await http.post("${api.url}/${path}", { id: r.id })).json() })`;
  project.transform("plain", `${PER_ROW}, ${loop(`yield ${row("plain")};`)}`);
  project.transform("called", `${PER_ROW}, each: async (r, { http }) => ${row("called")}`);
  project.transform(
    "read_first",
    `${PER_ROW}, async *rows({ newRows, http }) { for (const { id } of await Array.fromAsync(newRows("items")))
      yield { id, ...JSON.parse((await http.post("${api.url}/read_first", { id })).text) }; }`,
  );
  project.transform(
    "whole",
    `inputs: ["items"], async *rows({ query, http }) { for (const r of await query("FROM items ORDER BY id")) yield ${row("whole")}; }`,
  );
  expect((await project.run([], 1)).problem("ASSET_CODE_ERROR").message).toContain("is not JSON: <html>");
  broken = false;
  await project.run();
  for (const path of ["/plain", "/called", "/read_first", "/whole"])
    expect(idsAt(api, path), path).toEqual([0, 1, 2, 2, 3]);
});

test("a loop that has several rows in hand pays again only for the one at fault", async () => {
  const project = await withItems(6);
  project.linkPackages();
  let broken = true;
  const api = mockApi(async (request) => {
    const { path, body } = request;
    if (!broken || body.id !== 2) return path.endsWith("/completions") ? llm(request) : { n: 1 };
    // Both shapes of loop have all later rows in hand by then.
    await until(() => idsAt(api, path).length === 6);
    return new Response("<html>", { status: path.includes("garbled") ? 200 : 400 });
  });
  const calls = {
    refused: (url) => `(await http.post("${url}", { id: r.id })).json()`,
    garbled: (url) => `(await http.post("${url}", { id: r.id })).json()`,
    garbled_fetch: (url) => `await (await fetch("${url}", { method: "POST", body: JSON.stringify({ id: r.id }),
      headers: { "content-type": "application/json" } })).json()`,
    sdk: (url) => `await new OpenAI({ apiKey: "k", baseURL: "${url}" }).chat.completions.create(${ASK}, id: r.id })`,
  };
  const names = Object.entries({ gathers: gathering, ahead: readingAhead }).flatMap(([shape, code]) =>
    Object.entries(calls).map(([kind, call]) => {
      const name = `${shape}_${kind}`;
      project.transform(name, `${PER_ROW}, ${code(`({ id: r.id, a: ${call(`${api.url}/${name}`)} })`)}`, SDKS);
      return name;
    }),
  );
  expect((await project.run([], 1)).built).toEqual([]);
  broken = false;
  await project.run();
  for (const name of names) {
    const sent = api.requests.filter(({ path }) => path.split("/")[1] === name).map(({ body }) => body.id);
    expect(sent.sort(), name).toEqual([0, 1, 2, 2, 3, 4, 5]);
  }
});

test("a request may fail before it is awaited, but not go unheeded", async () => {
  const project = await withItems(4);
  const api = mockApi(async ({ path, body }) => {
    const asked = (at) => idsAt(api, at).filter((id) => id === body.id).length;
    if (path === "/slow") await until(() => asked("/fast") >= asked("/slow"));
    return new Response("", { status: body.id === 3 || (body.id === 1 && path === "/fast") ? 400 : 200 });
  });
  const start = `const [a, b] = ["slow", "fast"].map((path) => http.post("${api.url}/" + path, r));`;
  project.transform(
    "calls",
    `${PER_ROW}, maxFailures: 2, async each(r, { http }) { ${start} await a; await b; return r; }`,
  );
  project.transform(
    "catches",
    `${PER_ROW}, ${loop(`${start} for (const p of [a, b]) await p.catch(() => {}); yield r;`)}`,
  );
  project.transform("forgets", `${PER_ROW}, ${loop(`${start} await a.catch(() => {}); yield r;`)}`);
  const run = await project.run([], 1);
  expect([run.built, run.problem("ROWS_FAILED").details.rows]).toEqual([["calls", "catches"], 2]);
  expect(run.problem("HTTP_ERROR").asset).toBe("forgets");
});

test("reading ahead, a row's later requests are replayed however the timing differs", async () => {
  const project = await withItems(12);
  const api = mockApi(async ({ path, body }) => {
    if (path === "/first" && body.id % 2 === 0) await until(() => idsAt(api, "/second").includes(body.id + 1));
    return { id: body.id };
  });
  const row = `(await http.post("${api.url}/second", (await http.post("${api.url}/first", { id: r.id })).json())).json()`;
  project.transform("a", `${PER_ROW}, ${readingAhead(row)}`);
  await project.croft(["preview", "a"]);
  expect((await project.run()).step("a")).toMatchObject({ requests: 0, replayed: 24 });
});

test("requests are replayed through a queue that starts one row's from another's", async () => {
  const project = await withItems(12);
  const api = counter();
  project.transform(
    "a",
    `${PER_ROW}, concurrency: 6,
    each: async (r, { http }) => ({ id: r.id, ...(await queued(() => http.post("${api.url}", r))).json() })`,
    `const waiting = []; let free = 2;
    const next = () => { if (free && waiting.length) { free--; waiting.shift()().finally(() => (free++, next())); } };
    const queued = (task) => new Promise((resolve) => { waiting.push(() => task().then(resolve)); next(); });`,
  );
  await project.croft(["preview", "a"]);
  expect((await project.run()).step("a")).toMatchObject({ requests: 0, replayed: 12 });
});

test("reuse outlives the commit and serves any row, until it runs out", async () => {
  const project = await withItems(6);
  const api = counter();
  project.transform(
    "a",
    `${PER_ROW}, reuse: "30 days", concurrency: 6,
     each: async (r, { http }) => ({ id: r.id, ...(await http.post("${api.url}", { odd: r.id % 2 })).json() })`,
  );
  expect((await project.run()).step("a")).toMatchObject({ requests: 2, replayed: 4 });
  const age = (days) =>
    alter(
      project,
      "a",
      `UPDATE responses SET id = id - ${days} * 86400e6, keep_until = keep_until - ${days} * 86400e6`,
    );
  age(29);
  project.items(6, "id + 1");
  expect((await project.run()).step("a")).toMatchObject({ requests: 0, replayed: 6 });
  age(2);
  project.items(6, "id + 2");
  expect((await project.run()).step("a")).toMatchObject({ requests: 2, replayed: 4 });
});

test("a kill costs the request in flight; a saved answer holds no secret, and comes back whole", async () => {
  const project = await withItems(5);
  const held = gate();
  const api = mockApi(async ({ body, headers }) => {
    if (body.id === 3) await held.opened;
    return Response.json(
      { echo: headers.authorization },
      { headers: { "x-key": headers.authorization, "set-cookie": "hush=1" } },
    );
  });
  project.write(".env", "KEY=hush-0123\n");
  const body = `const res = await http.post("${api.url}/?k=" + secret("KEY"), { id: r.id }, { headers: { Authorization: secret("KEY"), "X-B": "hush" } });
    yield { id: r.id, whole: res.json().echo === secret("KEY") && res.headers.get("x-key") === secret("KEY") };`;
  project.transform("a", `${PER_ROW}, secrets: ["KEY"], ${loop(body)}`);
  const running = project.start(["run"]);
  await until(() => api.requests.length === 4);
  running.kill("SIGKILL");
  await running.done;
  held.open();
  const stored = fs
    .readdirSync(project.path(".croft/responses/a"))
    .map((file) => project.read(`.croft/responses/a/${file}`))
    .join();
  expect([stored.includes("echo"), stored.includes("hush")]).toEqual([true, false]);
  await project.run();
  expect([idsAt(api, "/"), await project.value("SELECT bool_and(whole) FROM a")]).toEqual([[0, 1, 2, 3, 3, 4], true]);
});

test("nothing is sent when its answer could not be saved", async () => {
  const project = await withItems(2);
  const api = counter();
  project.write(".croft/responses", "not a folder");
  project.transform("a", `${PER_ROW}, ${loop(`await fetch("${api.url}").catch(() => {}); yield { id: r.id };`)}`);
  expect([(await project.run([], 1)).codes, api.requests]).toEqual([["IO_ERROR"], []]);
});

test("the cap holds across steps, an SDK's retries, and code that swallows the refusal", async () => {
  const project = await withItems(40);
  // So few that no one row can use up the SDK's retries.
  const refused = [3, 6, 9];
  const api = mockApi((request) =>
    refused.includes(api.requests.length)
      ? new Response("", { status: 500, headers: { "retry-after-ms": "1" } })
      : llm(request),
  );
  project.linkPackages();
  const ask = `await new OpenAI({ apiKey: "k", baseURL: "${api.url}", maxRetries: 3 }).chat.completions.create(${ASK} })
    .then((done) => done.choices[0].message.content, () => "swallowed")`;
  project.transform("a", `${PER_ROW}, concurrency: 8, each: async (r) => ({ id: r.id, a: ${ask} })`, SDKS);
  project.transform("b", `${PER_ROW}, ${loop(`yield { id: r.id, a: ${ask} };`)}`, SDKS);
  const stopped = await project.run(["--max-requests", "14"], 5);
  expect([stopped.codes, api.requests.length]).toEqual([["BUDGET_SPENT", "BUDGET_SPENT"], 14]);
  await project.run();
  expect(api.requests).toHaveLength(80 + refused.length);
  expect(await project.value("SELECT count(*)::INT FROM (FROM a UNION ALL FROM b) WHERE a = 're ' || id")).toBe(80);
});

test("a rate limit holds requests back, and calls before they start, when no timeout of their own runs yet", async () => {
  const project = await withItems(6);
  const api = counter();
  for (const [name, call] of Object.entries({ by_http: "http.get", by_fetch: "fetch" }))
    project.transform(
      name,
      `${PER_ROW}, concurrency: 6, rateLimit: "2/s", async each({ id }, { http }) {
        const started = performance.now(); await ${call}("${api.url}"); return { id, started }; }`,
    );
  const timed = `({ id: r.id, asked: performance.now(), answered: (await http.get("${api.url}"), performance.now()) })`;
  project.transform("at_once", `${PER_ROW}, rateLimit: "2/s", ${gathering(timed)}`);
  await project.run();
  expect(await project.value("SELECT max(answered) - min(asked) FROM at_once")).toBeGreaterThan(1990);
  for (const name of ["by_http", "by_fetch"]) {
    const starts = (await project.rows(`SELECT started FROM ${name} ORDER BY id`)).flat();
    for (const id of [2, 3, 4, 5]) expect(starts[id] - starts[id - 2], name).toBeGreaterThan(990);
  }
});

test("a 429 holds every call back", async () => {
  const project = await withItems(6);
  const api = mockApi(() =>
    api.requests.length === 1 ? tooMany(2) : until(() => project.logged("a", "trying again")).then(() => ({})),
  );
  project.transform("a", `${PER_ROW}, concurrency: 3, each: (r, { http }) => http.get("${api.url}").then(() => r)`);
  await project.run();
  expect(api.requests).toHaveLength(7);
  // Three may have left before the refusal came.
  expect(api.requests[3].at - api.requests[0].at).toBeGreaterThan(1990);
});

test("the wait that a server asks for does not count against the timeout", async () => {
  const run = await withEnoughTime(async (seconds) => {
    const project = await withItems(1);
    const api = mockApi(({ path }) => (idsAt(api, path).length === 1 ? tooMany(seconds + 1) : {}));
    const [timeout, get] = [`timeout: "${seconds}s"`, (path) => `http.get("${api.url}/${path}")`];
    project.ingest("a", `${timeout}, rows: ({ http }) => ${get("a")}.then(() => [{ id: 1 }])`);
    project.transform("b", `${PER_ROW}, ${timeout}, each: (r, { http }) => ${get("b")}.then(() => r)`);
    const run = await project.run([], null);
    return !run.codes.includes("TIMEOUT") && run;
  });
  expect([run.built, run.step("a").requests, run.step("b").requests]).toEqual([["a", "b"], 2, 2]);
});

test("at the cap, nothing more is sent, and nothing waits to be", async () => {
  const project = await withItems(4);
  const seen = [];
  const server = Bun.listen({
    hostname: "127.0.0.1",
    port: 0,
    socket: {
      data(socket, bytes) {
        const path = String(bytes).split(" ")[1];
        seen.push(path);
        if (path === "/1") socket.end();
        else socket.write(`HTTP/1.1 ${path === "/0" ? 200 : 503} X\r\nretry-after: 290\r\ncontent-length: 0\r\n\r\n`);
      },
    },
  });
  onEnd(() => server.stop(true));
  const get = (path) => `http.get("http://127.0.0.1:${server.port}/${path}")`;
  project.transform("a", `${PER_ROW}, ${loop(`await ${get(0)}; await ${get(1)}.catch(() => {}); yield r;`)}`);
  project.transform(
    "b",
    `${PER_ROW}, concurrency: 2, async each(r, { http }) { if (r.id) ${untilLogged("b", "trying again")} await ${get(2)}; }`,
  );
  await project.run(["a", "--max-requests", "2"], 5);
  await project.run(["b", "--max-requests", "1"], 5);
  expect(seen).toEqual(["/0", "/1", "/2"]);
});
