// ctx.http, fetch and downloads against a mock.
import { expect, test } from "bun:test";
import { brotliCompressSync, gzipSync, zstdCompressSync } from "node:zlib";
import { mockApi, onEnd, Project, until, useHarness } from "./harness.ts";
import { rawApi } from "./raw_api.ts";

useHarness();

const status = (code, headers = {}, body = "") => new Response(body, { status: code, headers });
const sentTo = (api, path) => api.requests.filter((request) => request.path === path);

test("what is sent, and what comes back", async () => {
  const project = new Project();
  const link = '<https://x.test/a,b>; title="a, rel=next"; rel=prev, </two?c=1,2>; rel="next last"';
  const api = mockApi(({ path }) =>
    path === "/latin"
      ? status(200, { "content-type": "text/plain; charset=iso-8859-1" }, Buffer.from("Zoë", "latin1"))
      : status(
          201,
          { link },
          '\ufeff{"n": 12345678901234567891, "s": " 12345678901234567891", "f": 0.12345678901234567}',
        ),
  );
  project.ingest(
    "a",
    `async rows({ http }) {
      const query = { a: "x y&z", b: null, c: undefined, d: 0, e: new Date(0), page: 2 };
      const res = await http.get("${api.url}/one?page=1", { query, headers: { "X-A": "1", "X-B": undefined } });
      await http.post("${api.url}/json", { n: 5n });
      await http.post("${api.url}/form", new URLSearchParams({ k: "v w" }));
      const latin = await http.get("${api.url}/latin");
      return [{ ...res.json(), status: res.status, next: res.next, text: latin.text, last: latin.next === undefined }]; }`,
  );
  expect((await project.run()).step("a").requests).toBe(4);
  const [one, json, form] = api.requests;
  expect(one.query).toEqual({ a: "x y&z", d: "0", e: "1970-01-01T00:00:00.000Z", page: "2" });
  expect([one.headers["x-a"], one.headers["x-b"], json.body, form.body]).toEqual(["1", undefined, { n: 5 }, "k=v+w"]);
  expect(form.headers["content-type"]).toStartWith("application/x-www-form-urlencoded");
  expect(await project.rows('SELECT n, s, f, status, "next", text, "last" FROM a')).toEqual([
    ["12345678901234567891", " 12345678901234567891", 0.12345678901234566, 201, `${api.url}/two?c=1,2`, "Zoë", true],
  ]);
});

test("what is tried again, for how long, and what is not", async () => {
  const project = new Project();
  const firstThen = (reply) => (tries) => (tries === 1 ? reply() : {});
  const inThreeSeconds = () => new Date(Date.now() + 3000).toUTCString();
  const cases = {
    limited: [firstThen(() => status(429, { "retry-after": "2" })), 2],
    dated: [firstThen(() => status(403, { "retry-after": inThreeSeconds() })), 2],
    down: [() => status(503), 4, /503.*4 tries/],
    once: [() => status(500), 1, /500/, "{ retries: 0 }"],
    missing: [() => status(404, {}, "no such\n thing"), 1, /GET .*\/missing answered 404.*no such thing/],
    forbidden: [() => status(403), 1, /403/],
    tomorrow: [() => status(429, { "retry-after": "86400" }), 1, /429/],
    misspelt: [() => ({}), 0, /no option `header`/, "{ header: {} }"],
    huge: [() => status(200, { "content-encoding": "gzip" }, Bun.gzipSync(Buffer.alloc(257 << 20))), 1, /256 MiB/],
  };
  const api = mockApi(({ path }) => cases[path.slice(1)][0](sentTo(api, path).length));
  for (const [name, [, , , init = "{}"]] of Object.entries(cases))
    project.ingest(name, `async *rows({ http }) {\nawait http.get("${api.url}/${name}", ${init}); yield { a: 1 }; }`);
  const result = await project.run([], 1);
  for (const [name, [, tries, words]] of Object.entries(cases)) {
    const problem = result.problems.find((p) => p.asset === name);
    expect(sentTo(api, `/${name}`).length, name).toBe(tries);
    expect(problem?.message ?? "none", name).toMatch(words ?? "none");
  }
  expect(result.problems.find((p) => p.asset === "missing")).toMatchObject({
    code: "HTTP_ERROR",
    line: 3,
    details: { status: 404 },
  });
  const waited = (path) => sentTo(api, path)[1].at - sentTo(api, path)[0].at;
  for (const path of ["/limited", "/dated"]) expect(waited(path), path).toBeGreaterThan(1990);
});

test("a request that times out is tried again, with a time of its own", async () => {
  const project = new Project();
  const api = mockApi(() => until(() => project.logged("a", "timed out; trying again")).then(() => []));
  project.ingest(
    "a",
    `async *rows({ http }) {
      const [{ timeout }, asked] = [AbortSignal, []];
      // Only the first try can run out of time.
      AbortSignal.timeout = (ms) => timeout(asked.push(ms) === 1 ? ms : 600_000);
      await http.get("${api.url}", { timeoutMs: 20 });
      yield { asked: asked.join() }; }`,
  );
  expect((await project.run()).step("a").requests).toBe(2);
  expect(await project.value("SELECT asked FROM a")).toBe("20,20");
});

test("text decodes exactly or not at all, and the bytes are always there", async () => {
  const project = new Project();
  const api = mockApi(() => status(200, {}, Buffer.from('{"town": "Málaga"}', "latin1")));
  const reading = (row) => `async rows({ http }) { const res = await http.get("${api.url}"); return [${row}]; }`;
  project.ingest("as_json", reading("res.json()"));
  project.ingest("as_text", reading("{ text: res.text }"));
  project.ingest("as_bytes", reading('JSON.parse(new TextDecoder("latin1").decode(res.bytes))'));
  const result = await project.run([], 1);
  for (const name of ["as_json", "as_text"]) expect(result.problemOf(name).message).toEndWith("is not valid UTF-8");
  expect(await project.value("SELECT town FROM as_bytes")).toBe("Málaga");
});

test("json() tells of a number that it rounds, and with `exact` gives its text", async () => {
  const project = new Project();
  const rounded = [
    "12345678901234567.891",
    "12345678901234.561",
    "-0.1234567890123456789",
    "12345678901234567891.0",
    "1e400",
    "1.5E-400",
  ];
  const kept = [
    "0.30000000000000004",
    "1.50000000000000000000",
    "1e300",
    "0.000000000000000000",
    "12345678901234567891",
  ];
  const api = mockApi(({ query }) => status(200, {}, `{"note": "a 0.12345678901234567891", "n":${query.n}}`));
  const reading = (numbers, options) => `async *rows({ http }) { for (const n of ${JSON.stringify(numbers)}) {
    const row = (await http.get("${api.url}", { query: { n } })).json(${options}); yield { n, exact: row.n === n }; } }`;
  for (const [i, number] of rounded.entries()) project.ingest(`rounded_${i}`, reading([number, number], ""));
  project.ingest("kept", reading([...kept, "0.10000000000000001"], ""));
  project.ingest("texts", reading([...rounded, ...kept], "{ exact: true }"));
  const { problems } = await project.run();
  const warnings = problems.filter((problem) => problem.severity === "warning");
  expect(warnings.map((p) => [p.asset, p.code, p.details.field, p.details.value, p.line])).toEqual(
    rounded.map((number, i) => [`rounded_${i}`, "PRECISION_LOST", "n", number, 3]),
  );
  expect((await project.rows("SELECT n FROM texts WHERE exact")).flat().sort()).toEqual(rounded.toSorted());
});

test("a URL keeps its spelling, a Link its quotes, and an expected status is no error", async () => {
  const project = new Project();
  const link = String.raw`</a>; title="say \"hi, </b>; rel=next"; rel=prev, </c>; title="x; rel=last"; REL=next`;
  const api = mockApi(({ path }) => status(path === "/busy" ? 503 : 404, { link }));
  project.ingest(
    "a",
    `async rows({ http }) {
      const res = await http.get("${api.url}/?sig=a%2fb~,c%20d&flag&p%61ge=1&raw=%FF", { query: { page: 2 }, okStatus: [404] });
      const busy = await http.get("${api.url}/busy", { okStatus: [503] });
      return [{ url: res.url, link: res.next, statuses: [res.status, busy.status].join() }]; }`,
  );
  expect((await project.run()).step("a").requests).toBe(2);
  expect(await project.rows("SELECT url, link, statuses FROM a")).toEqual([
    [`${api.url}/?sig=a%2fb~,c%20d&flag&raw=%FF&page=2`, `${api.url}/c`, "404,503"],
  ]);
});

test("a Link and a Location keep their bytes", async () => {
  const project = new Project();
  const headers = { "/": "Link: </é?q=ü>; rel='next'", "/%C3%A9?q=%C3%BC": "Location: end?é" };
  const api = await rawApi((socket, path) => {
    const header = headers[path] ?? "Server: mock";
    socket.end(`HTTP/1.1 ${header.startsWith("Location") ? 302 : 200} OK\r\nconnection: close\r\n${header}\r\n\r\n`);
  });
  project.ingest(
    "a",
    `async *rows({ http }) { const { next } = await http.get("${api.url}");
      yield { status: (await http.get(next, { headers: { "api-key": "k" } })).status }; }`,
  );
  await project.run();
  expect(api.paths).toEqual(["/", "/%C3%A9?q=%C3%BC", "/end?%C3%A9"]);
});

test("each way in which a server says whether, and when, to try again", async () => {
  const project = new Project();
  const inAnHour = Math.floor(Date.now() / 1000) + 3600;
  const limit = (remaining, reset) => ({ "x-ratelimit-remaining": remaining, "x-ratelimit-reset": reset });
  const cases = {
    timed_out: [408, { "retry-after": "0" }, /again in 0\.0 s/],
    exact: [429, { "retry-after-ms": "200", "retry-after": "3600" }, /again in 0\.2 s/],
    told_to: [400, { "x-should-retry": "true", "retry-after-ms": "100" }, /again in 0\.1 s/],
    span: [429, { "x-ratelimit-reset-tokens": "0m0.8s", "x-ratelimit-remaining-tokens": "0" }, /again in 0\.8 s/],
    seconds: [403, limit(0, 0.7), /again in 0\.7 s/],
    told_not_to: [500, { "x-should-retry": "false" }, /server's/],
    epoch: [403, limit(0, inAnHour), /wait of (59|60) minutes/],
    epoch_ms: [429, { "x-ratelimit-reset": inAnHour * 1000 }, /wait of (59|60) minutes/],
    not_the_limit: [403, limit(4000, inAnHour), /credentials/],
  };
  const api = mockApi(({ path }) => (sentTo(api, path).length > 1 ? {} : status(...cases[path.slice(1)].slice(0, 2))));
  for (const name of Object.keys(cases))
    project.ingest(name, `async *rows({ http }) { await http.get("${api.url}/${name}"); yield { a: 1 }; }`);
  const result = await project.run([], 1);
  for (const [name, [, , words]] of Object.entries(cases))
    expect(result.problemOf(name)?.hint ?? (await project.croft(["logs", name])).text, name).toMatch(words);
});

test("a header that holds a secret stays with its origin", async () => {
  const project = new Project();
  const other = mockApi(() => [{ id: 1 }]);
  const api = mockApi(({ path, query }) => {
    const location = query.hop ? other.url + path : `${path}?hop=1`;
    return status(path === "/sees_other" && query.hop ? 303 : 307, { location });
  });
  project.write(".env", "KEY=s3cr3t/?>~0123\nPIN=42\n");
  project.items(1);
  const headers = `{ "X-Plain": secret("KEY"), "X-Url": "k=" + encodeURIComponent(secret("KEY")), "X-Pin": secret("PIN"),
    "X-Basic": btoa("me:" + secret("KEY")), "X-Safe": Buffer.from(secret("KEY")).toString("base64url"),
    "X-Subscription-Key": "undeclared", "X-Token": "from a login", Authorization: "session", "X-Trace": "1420" }`;
  const calls = {
    by_http: (url) => `http.post("${url}", "body", { headers })`,
    by_fetch: (url) => `fetch("${url}", { method: "POST", body: "body", headers })`,
    by_request: (url) => `fetch(new Request("${url}", { method: "POST", body: "body", headers }))`,
    sees_other: (url) => `http.post("${url}", "body", { headers })`,
  };
  const code = (call, name) => `secrets: ["KEY", "PIN"], async *rows({ http, secret }) { const headers = ${headers};
    yield { url: (await ${call(`${api.url}/${name}`)}).url }; }`;
  for (const [name, call] of Object.entries(calls)) project.ingest(name, code(call, name));
  project.transform("paid", `inputs: ["items"], ${code(calls.by_fetch, "paid")}`);
  await project.run();
  const own = ({ headers }) => Object.keys(headers).filter((name) => /^(x-|authorization)/.test(name));
  expect(api.requests.map((request) => own(request).length)).toEqual(Array(10).fill(9));
  expect(other.requests.map(own)).toEqual(Array(5).fill(["x-trace"]));
  expect(Object.fromEntries(other.requests.map((r) => [r.path.slice(1), `${r.method} ${r.body}`]))).toEqual({
    ...Object.fromEntries([...Object.keys(calls), "paid"].map((name) => [name, "POST body"])),
    sees_other: "GET ",
  });
  expect(await project.value("SELECT url FROM by_fetch")).toBe(`${other.url}/by_fetch`);
});

test("JSON in UTF-8 is read as that under a careless charset", async () => {
  const project = new Project();
  const type = { "content-type": "application/json; charset=ISO-8859-1" };
  const api = mockApi(({ path }) => status(200, type, Buffer.from('{"name": "Zoë"}', path.slice(1))));
  const get = `async (path) => (await http.get("${api.url}/" + path)).json()`;
  project.ingest("a", `rows: ({ http }) => Promise.all(["utf8", "latin1"].map(${get}))`);
  await project.run();
  expect(await project.rows("SELECT name FROM a")).toEqual([["Zoë"], ["Zoë"]]);
});

test("only a 200 is the file", async () => {
  const project = new Project();
  const codes = [202, 204, 206, 300, 304];
  const api = mockApi(({ query }) => status(+query.code, {}, query.code.endsWith("4") ? null : "id,v\n1,a\n"));
  for (const code of codes) project.ingest(`a${code}`, `file: "${api.url}/a.csv?code=${code}"`);
  const { problems } = await project.run([], 1);
  expect(problems.map((p) => [p.code, p.details.status])).toEqual(codes.map((code) => ["HTTP_ERROR", code]));
});

test("a compressed download that is cut off is asked for again", async () => {
  const project = new Project();
  const csv = `id\n${Array.from({ length: 5000 }, (_, id) => `${id}\n`).join("")}`;
  const bodies = { gzip: gzipSync(csv), br: brotliCompressSync(csv), zstd: zstdCompressSync(csv) };
  const api = await rawApi((socket, path) => {
    const encoding = path.split(/[/.]/)[1];
    const body = bodies[encoding] ?? gzipSync("no such report");
    const first = encoding in bodies && api.paths.filter((other) => other === path).length === 1;
    const [code, named] = encoding in bodies ? [200, encoding] : [404, "gzip"];
    socket.write(`HTTP/1.1 ${code} OK\r\nconnection: close\r\ncontent-encoding: ${named}\r\n\r\n`);
    socket.end(first ? body.subarray(0, body.length >> 1) : body);
  });
  for (const name of [...Object.keys(bodies), "absent"]) project.ingest(name, `file: "${api.url}/${name}.csv"`);
  const result = await project.run([], 1);
  expect(result.problem("HTTP_ERROR").message).toEndWith("no such report");
  expect(Object.keys(bodies).map((name) => result.counts(name)[0])).toEqual([5000, 5000, 5000]);
});

test("a download with stray bytes after its gzip is asked for plain", async () => {
  const project = new Project();
  const stray = Buffer.concat([gzipSync("id\n1\n"), Buffer.from("\n")]);
  const api = mockApi(({ headers }) =>
    /gzip/.test(headers["accept-encoding"])
      ? status(200, { "content-encoding": "gzip" }, stray)
      : status(200, {}, "id\n1\n"),
  );
  project.ingest("a", `file: "${api.url}/a.csv"`);
  expect((await project.run()).counts("a")).toEqual([1, 0, 0]);
});

test("a validator goes only to the URL that gave it", async () => {
  const project = new Project();
  const validators = {
    tag: { etag: '"1"' },
    time: { "last-modified": "Mon, 09 Mar 2020 09:00:00 GMT" },
  };
  let month = "january";
  const api = mockApi(({ path, query, headers }) => {
    if (!query.month) return status(302, { location: `${path}?month=${month}` });
    const asks =
      headers["if-none-match"] === '"1"' || headers["if-modified-since"] === validators.time["last-modified"];
    return asks ? status(304, {}, null) : status(200, validators[path.slice(1, -4)], `id,m\n1,${query.month.length}\n`);
  });
  const names = Object.keys(validators).flatMap((kind) => {
    project.ingest(`${kind}_moved`, `file: "${api.url}/${kind}.csv"`);
    project.ingest(`${kind}_secret`, `secrets: ["MONTH"], file: "${api.url}/${kind}.csv?month=" + process.env.MONTH`);
    return [`${kind}_moved`, `${kind}_secret`];
  });
  const conditional = async () => {
    api.requests.length = 0;
    await project.run([], 0, { env: { MONTH: month } });
    return api.requests.filter(({ headers }) => headers["if-none-match"] || headers["if-modified-since"]).length;
  };
  expect([await conditional(), await conditional()]).toEqual([0, 4]);
  month = "february";
  expect(await conditional()).toBe(0);
  expect(await project.rows(names.map((name) => `SELECT m FROM ${name}`).join(" UNION ALL "))).toEqual(
    Array(4).fill([8]),
  );
});

test("paging that goes round is stopped, and polling is not", async () => {
  const project = new Project();
  const api = mockApi(({ path }) => [{ id: path === "/feed" ? sentTo(api, path).length : 1 }]);
  const get = (path) => `(await http.get("${api.url}/${path}")).json()`;
  const bodies = {
    loop_cycle: `for (let i = 0; i < 900; i++) yield (await http.get("${api.url}/cycle", { query: { p: i % 3 } })).json();`,
    loop_empty: `for (let i = 0; i < 2000; i++) yield ${get("empty")}.slice(1);`,
    loop_fetch: `for (let i = 0; i < 900; i++) yield* await (await fetch("${api.url}/fetch")).json();`,
    loop_http: `for (let i = 0; i < 900; i++) yield ${get("http")};`,
    feed: `for (let i = 0; i < 150; i++) yield ${get("feed")};`,
    pages: `for (let p = 0; p < 150; p++) yield (await http.get("${api.url}/pages", { query: { p } })).json();`,
    polls: `for (let i = 0; i < 150; i++) { ${get("polls")}; yield []; } yield { id: 1 };`,
    repeats: `const page = ${get("repeats")}; for (let i = 0; i < 150; i++) yield page;`,
  };
  for (const [name, body] of Object.entries(bodies)) project.ingest(name, `async *rows({ http }) { ${body} }`);
  const result = await project.run([], 1);
  expect([result.built, result.codes]).toEqual([["feed", "pages", "polls", "repeats"], Array(4).fill("PAGING_LOOP")]);
  expect(["/http", "/fetch", "/cycle"].map((path) => sentTo(api, path).length)).toEqual([101, 101, 301]);
});

test("a page that is its own next is stopped whatever the code makes of it", async () => {
  const project = new Project();
  const api = mockApi(({ path }) => {
    const records = path === "/polls" ? [] : [{ id: path === "/scrolls" ? sentTo(api, path).length : 1 }];
    return Response.json(records, { headers: { link: `<${path}>; rel="next"` } });
  });
  const bodies = { gathers: "", polls: "", scrolls: "yield page;", stamps: "yield { ...page[0], i };" };
  for (const [name, body] of Object.entries(bodies))
    project.ingest(
      name,
      `async *rows({ http }) { for (let i = 0; i < 150; i++) {
        const page = (await http.get("${api.url}/${name}")).json(); ${body} } yield { id: 0 }; }`,
    );
  const result = await project.run([], 1);
  expect([result.built, result.codes]).toEqual([["polls", "scrolls"], Array(2).fill("PAGING_LOOP")]);
});

test("requests that differ in a form or a range are no paging loop", async () => {
  const project = new Project();
  const api = mockApi(() => [{ id: 1 }]);
  const calls = {
    form: `http.post("${api.url}", new URLSearchParams({ i }))`,
    ranged: `http.get("${api.url}", { headers: { Range: "items=" + i } })`,
    request: `fetch(new Request("${api.url}", { method: "POST", body: "day " + i }))`,
  };
  for (const [name, call] of Object.entries(calls))
    project.ingest(name, `async *rows({ http }) { for (let i = 0; i < 110; i++) yield (await ${call}).json(); }`);
  expect((await project.run()).built).toEqual(Object.keys(calls));
});

test("a private CA is trusted once it is named, and a proxy is used", async () => {
  const project = new Project();
  const subject = ["-subj", "/CN=mock", "-addext", "subjectAltName=IP:127.0.0.1"];
  const files = ["-keyout", project.path("key.pem"), "-out", project.path("ca.pem")];
  await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ${subject} ${files}`.quiet();
  const tls = { key: project.read("key.pem"), cert: project.read("ca.pem") };
  const secure = Bun.serve({ hostname: "127.0.0.1", port: 0, tls, fetch: () => Response.json([{ id: 1 }]) });
  onEnd(() => void secure.stop(true));
  const asking = (url) => `async rows({ http }) { return (await http.get("${url}")).json(); }`;
  project.ingest("secure", asking(secure.url));
  const refused = (await project.run([], 1)).problem("HTTP_ERROR");
  expect([refused.details.tries, refused.hint]).toEqual([1, expect.stringContaining("NODE_EXTRA_CA_CERTS")]);
  await project.run([], 0, { env: { NODE_EXTRA_CA_CERTS: project.path("ca.pem") } });

  const [api, proxy] = [mockApi(() => [{ id: 1 }]), mockApi(() => [{ id: 1 }])];
  project.ingest("plain", asking(api.url));
  await project.run(["plain"], 0, { env: { HTTP_PROXY: proxy.url } });
  expect([api.requests.length, proxy.requests.length]).toEqual([0, 1]);
  await project.run(["plain"], 0, { env: { HTTP_PROXY: proxy.url, NO_PROXY: "127.0.0.1" } });
  expect([api.requests.length, proxy.requests.length]).toEqual([1, 1]);
});
