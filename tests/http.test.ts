// ctx.http against a mock.
import { expect, test } from "bun:test";
import { gate, mockApi, Project, useHarness } from "./harness.ts";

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
  const never = gate();
  const firstThen = (reply) => (tries) => (tries === 1 ? reply() : {});
  const inThreeSeconds = () => new Date(Date.now() + 3000).toUTCString();
  const cases = {
    limited: [firstThen(() => status(429, { "retry-after": "5" })), 2],
    dated: [firstThen(() => status(403, { "retry-after": inThreeSeconds() })), 2],
    slow: [firstThen(() => never.opened), 2, undefined, "{ timeoutMs: 1500 }"],
    down: [() => status(503), 4, /503.*4 tries/],
    once: [() => status(500), 1, /500/, "{ retries: 0 }"],
    missing: [() => status(404, {}, "no such\n thing"), 1, /GET .*\/missing answered 404.*no such thing/],
    forbidden: [() => status(403), 1, /403/],
    tomorrow: [() => status(429, { "retry-after": "86400" }), 1, /429/],
    misspelt: [() => ({}), 0, /no option `header`/, "{ header: {} }"],
    huge: [() => status(200, { "content-encoding": "gzip" }, Bun.gzipSync(Buffer.alloc(257 << 20))), 1, /256 MiB/],
  };
  const api = mockApi(({ path }) => cases[path.slice(1)][0](sentTo(api, path).length));
  for (const [name, [, , , init = "{}"]] of Object.entries(cases)) {
    // The server's wait is longer than the timeout, and does not count against it.
    const timeout = name === "limited" ? "4s" : "2m";
    project.ingest(
      name,
      `timeout: "${timeout}", async *rows({ http }) {\nawait http.get("${api.url}/${name}", ${init}); yield { a: 1 }; }`,
    );
  }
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
  expect(waited("/limited")).toBeGreaterThan(4990);
  expect(waited("/dated")).toBeGreaterThan(1990);
});
