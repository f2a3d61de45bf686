// Secrets are hidden in what is shown, and hiding them alters no export, name or status.
import { expect, test } from "bun:test";
import { Project, useHarness } from "./harness.ts";

useHarness();

test("secrets are hidden in rows that are shown, and stay in exports", async () => {
  const project = new Project();
  project.write(".env", `KEY='k"ey,0123'\nACCOUNT=87654321\n`);
  project.ingest("api", 'secrets: ["KEY", "ACCOUNT"], async *rows() {}');
  const line = `${JSON.stringify({ text: 'a k"ey,0123 b', n_87654321: 87654321, list: ['k"ey,0123'] })}\n`;
  project.write("files/x.ndjson", line);
  const sql = "FROM 'files/x.ndjson'";
  const printed = async (...flags) => (await project.plain(["query", sql, ...flags])).stdout;

  expect((await project.croft(["query", sql])).data.rows).toEqual([
    { text: "a [redacted] b", n_87654321: "[redacted]", list: ["[redacted]"] },
  ]);
  expect(await printed()).toMatch(/n_87654321.*a \[redacted\] b/s);
  expect(await printed("--format", "csv")).toBe(
    'text,n_87654321,list\n"a k""ey,0123 b",87654321,"[""k\\""ey,0123""]"\n',
  );
  expect(await printed("--format", "ndjson")).toBe(line);
  await project.croft(["query", sql, "--output", "files/y.parquet"]);
  project.remove(".env");
  expect((await project.croft(["query", "FROM 'files/y.parquet'"])).data.rows).toEqual([JSON.parse(line)]);
});

test("a secret that is part of a name, a status or a code alters none of them", async () => {
  const project = new Project();
  project.write(".env", "DB=shop\nMODE=fail\nLEVEL=error\nPART=CODE\nFIELD=rows\n");
  const secrets = 'secrets: ["DB", "MODE", "LEVEL", "PART", "FIELD"]';
  project.ingest("shop_orders", `${secrets}, rows: () => [{ shop_id: 1, note: "the shop_orders table" }]`);
  await project.run();
  project.ingest("shop_orders", `${secrets}, rows() { throw new Error("no shop, and no shopping"); }`);

  const run = await project.run([], 1);
  expect(run.step("shop_orders")).toMatchObject({ status: "failed", rows: { total: 1 } });
  expect(run.problem("ASSET_CODE_ERROR")).toMatchObject({ severity: "error", file: "assets/shop_orders.ts" });
  expect(run.problems[0].message).toContain("no [redacted], and no [redacted]ping");
  expect(run.envelope.next[0].command).toBe("croft logs shop_orders");
  const status = await project.croft(["status", "--check"], 1);
  expect(status.data.assets).toMatchObject([{ asset: "shop_orders", status: "failed" }]);

  expect((await project.croft(["query", "SELECT shop_i FROM shop_orders"], 2)).problems[0].hint).toContain("`shop_id`");
  const { data } = await project.croft(["describe", "shop_orders"]);
  expect(data.columns[0].name).toBe("shop_id");
  expect(data.sample.rows[0]).toMatchObject({ shop_id: 1, note: "the [redacted]_orders table" });
  expect((await project.plain(["describe", "shop_orders"])).stdout).toMatch(/^shop_orders .*shop_id +BIGINT/s);
});
