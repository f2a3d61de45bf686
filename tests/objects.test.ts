import { expect, test } from "bun:test";
import { mockApi, onEnd, Project, until, useHarness } from "./harness.ts";
import { dotEnv, KEYS, MINIO, objectStore } from "./object_store.ts";
import { proxyTo } from "./servers.ts";

useHarness();

const withServer = test.skipIf(!MINIO);

withServer("a glob loads the objects that match, and fetches none that is unchanged", async () => {
  const { bucket, env } = await objectStore();
  const project = new Project();
  project.write(".env", dotEnv(env));
  const odd = "in/year=2026/a b+c&é'(1)%20#.csv";
  await bucket.write("in/year=2025/a.csv", "id,v\n1,a\n2,b\n");
  await bucket.write(odd, "id,v\n3,c\n");
  await bucket.write("in/year=2026/deep/z.csv.gz", Bun.gzipSync("id,v\n4,d\n"));
  for (const key of ["in/year=2026/_SUCCESS", "in/.hidden/x.csv", "inner.csv"]) await bucket.write(key, "id,v\n9,x\n");
  project.ingest("whole", 'file: "s3://shop/in/**/*.{csv,csv.gz}", key: "id", partitions: true');
  project.ingest("growing", 'file: "s3://shop/in/year=2025/*.csv", key: "id", incremental: true, partitions: false');
  project.ingest("one", 'file: "s3://shop/inner.csv", map: (row) => ({ ...row, from: row._file })');

  expect((await project.croft(["secrets"])).text).toContain("AWS_SECRET_ACCESS_KEY");
  expect((await project.croft(["preview", "whole"])).data.assets[0].rows).toBe(4);
  expect((await project.run()).codes).toEqual([]);
  expect(await project.rows("SELECT id, year, _file FROM whole WHERE id = 3")).toEqual([[3, 2026, `s3://shop/${odd}`]]);
  expect(await project.value('SELECT "from" FROM one')).toBe("s3://shop/inner.csv");
  const idle = await project.run();
  expect([idle.built, idle.data.steps.map((step) => step.requests)]).toEqual([[], [1, 1, 1]]);

  await bucket.write(odd, "id,v\n3,changed\n");
  await bucket.delete("in/year=2026/deep/z.csv.gz");
  const changed = await project.run(["whole"]);
  expect([changed.counts("whole"), changed.step("whole").requests]).toEqual([[0, 1, 1], 2]);

  await bucket.delete("in/year=2025/a.csv");
  const asked = await project.run(["whole", "--allow-shrink"], 5);
  expect((await project.croft(["confirm", asked.token])).counts("whole")).toEqual([0, 0, 2]);
  expect((await project.run(["growing"])).problem("FILE_NOT_FOUND").severity).toBe("warning");
  expect(await project.value("SELECT count(*) FROM growing")).toBe(2);

  project.ingest("no_bucket", 'file: "s3://nowhere/*.csv"');
  project.ingest("no_object", 'file: "s3://shop/IN/*.csv"');
  const { problems } = await project.run(["no_*"], 1);
  expect(problems.map(({ message }) => message)).toEqual([
    expect.stringContaining("s3://nowhere/ answered 404 Not Found: NoSuchBucket"),
    "no object matches s3://shop/IN/*.csv",
  ]);
  const refused = await project.run(["whole"], 1, { env: { AWS_SECRET_ACCESS_KEY: "a-wrong-secret" } });
  expect(refused.problem("HTTP_ERROR").hint).toBe("Check AWS_SECRET_ACCESS_KEY.");
});

withServer("a published object is replaced whole, however its upload ends", async () => {
  const { bucket, port, env } = await objectStore();
  const proxy = await proxyTo(port);
  onEnd(proxy.close);
  const project = new Project();
  project.write(".env", dotEnv({ ...env, AWS_ENDPOINT_URL: `http://127.0.0.1:${proxy.port}` }));
  project.items(2);
  project.publish("out", 'input: "items", file: "s3://shop/out/items ü.csv"');
  project.publish("sheet", 'input: "items", file: "s3://shop/out/items.xlsx"');
  const copy = () => bucket.file("out/items ü.csv").text();
  await project.croft(["preview", "items", "out"]);
  expect((await bucket.list()).keyCount).toBe(0);
  expect((await project.run()).built).toEqual(["items", "out", "sheet"]);
  expect([await copy(), (await bucket.stat("out/items.xlsx")).type]).toEqual([
    "id,v\n0,0\n1,1\n",
    expect.stringContaining("spreadsheetml"),
  ]);
  project.remove("assets/sheet.ts");
  expect((await project.run()).built).toEqual([]);

  // Large enough to go in parts. croft is killed in the middle of one.
  project.items(200, "repeat('x', 100_000)");
  Object.assign(proxy, { limit: 1 << 20, stall: true });
  const killed = project.start(["run"]);
  await until(() => proxy.reached);
  killed.kill("SIGKILL");
  await killed.done;
  expect(await copy()).toBe("id,v\n0,0\n1,1\n");

  // The line is cut once in an upload, and once in a download.
  project.ingest("back", 'file: "s3://shop/out/*.csv"');
  for (const name of ["out", "back"]) {
    Object.assign(proxy, { limit: 1 << 20, stall: false, reached: 0 });
    const run = project.run([name]);
    await until(() => proxy.reached);
    proxy.limit = Number.POSITIVE_INFINITY;
    expect((await run).built).toEqual([name]);
  }
  expect(await project.rows("SELECT count(*), min(length(v)) FROM back")).toEqual([[200, 100_000]]);
});

test("every page of a listing is read, and one that is not whole deletes nothing", async () => {
  const entry = (key) => `<Contents><Key>${key}</Key><ETag>&#34;${key.length}&quot;</ETag></Contents>`;
  const page = (key, next) =>
    new Response(
      `<ListBucketResult xmlns="x"><IsTruncated>${next !== undefined}</IsTruncated><NextContinuationToken>${next ?? ""}</NextContinuationToken>${entry(key)}</ListBucketResult>`,
    );
  let last = () => page("in/b&amp;.csv");
  let object = (path) => new Response(`name\nat ${path}\n`);
  const store = mockApi(({ path, query, headers }) => {
    if (!headers.authorization.includes("/eu-west-1/s3/"))
      return new Response("", { status: 301, headers: { "x-amz-bucket-region": "eu-west-1" } });
    if (path !== "/shop/") return object(path);
    return query["continuation-token"] === "a/+=" ? last() : page("in/a.csv", "a/+=");
  });
  const project = new Project();
  project.ingest("names", 'file: "s3://shop/in/*.csv"');

  // Without keys nothing is asked of anyone.
  project.write(".env", dotEnv({ AWS_ENDPOINT_URL: store.url }));
  expect([(await project.run([], null)).codes, store.requests]).toEqual([["SECRET_MISSING"], []]);

  project.write(".env", dotEnv({ ...KEYS, AWS_ENDPOINT_URL: store.url, AWS_SESSION_TOKEN: "made-up-token" }));
  await project.run();
  expect(await project.rows("SELECT name FROM names ORDER BY 1")).toEqual([
    ["at /shop/in/a.csv"],
    ["at /shop/in/b%26.csv"],
  ]);
  expect(store.requests[0]).toMatchObject({
    query: { prefix: "in/", delimiter: "/" },
    headers: { "x-amz-security-token": "made-up-token" },
  });

  const denial = "<Error><Code>AccessDenied</Code><Message>not with made-up-token</Message></Error>";
  object = () => new Response("", { status: 412 });
  const endings = [
    [() => new Response("<html>Sign in</html>"), "it has no list of objects"],
    [() => page("in/b&amp;.csv", "a/+="), "it has no way to the next page"],
    [() => new Response(denial, { status: 403 }), "AccessDenied: not with [redacted]"],
    [() => page("in/newer.csv"), "was replaced or deleted while it was being loaded"],
  ];
  for (const [answer, words] of endings) {
    last = answer;
    expect((await project.run([], 1)).problems[0].message).toContain(words);
  }
  expect(await project.value("SELECT count(*) FROM names")).toBe(2);
});
