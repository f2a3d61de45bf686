// The projects in examples/, with the real SDKs against a mock on loopback.
import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { basename, join } from "node:path";
import { CHECKOUT, mockApi, Project, useHarness } from "./harness.ts";

useHarness();

function example(name, vendor, api) {
  const project = new Project(null);
  const isSource = (path) => !/^(node_modules|\.croft|\.env|.*\.duckdb.*)$/.test(basename(path));
  cpSync(join(CHECKOUT, "examples", name), project.root, { recursive: true, filter: isSource });
  if (!vendor) return project;
  project.linkPackages();
  project.write(".env", `${vendor}_API_KEY=key-for-the-mock\n${vendor}_BASE_URL=${api.url}\n`);
  return project;
}

test("tickets are labelled once each, and an odd answer is set aside", async () => {
  const clues = { billing: /charge|invoice/i, defect: /crash|error/i, request: /wish/i };
  let unsure = true;
  const api = mockApi(({ body }) => {
    const topic = Object.keys(clues).find((name) => clues[name].test(body.messages[0].content));
    const text = topic ?? (unsure ? "Hard to say" : "Other");
    return { type: "message", content: [{ type: "text", text }], usage: { input_tokens: 40, output_tokens: 1 } };
  });
  const project = example("tickets", "ANTHROPIC", api);
  await project.run(["tickets", "--only"]);
  await project.croft(["preview", "ticket_topics", "--rows", "3"]);
  const first = await project.run();
  expect(first.step("ticket_topics")).toMatchObject({ requests: 5, replayed: 3, tokens: { input: 200, output: 5 } });
  expect(first.problem("ROWS_FAILED").message).toContain("id 107");

  unsure = false;
  await project.run(["ticket_topics"]);
  expect(await project.rows("SELECT topic, tickets FROM topic_counts ORDER BY topic")).toEqual([
    ["billing", 2],
    ["defect", 3],
    ["other", 1],
    ["request", 2],
  ]);
  expect(api.requests.filter(({ headers }) => JSON.stringify(headers).includes("key-for-the-mock")).length).toBe(9);
});

test("documents are cut, embedded and searched, and an edit embeds only what changed", async () => {
  const bagOfWords = (text, dimensions) => {
    const vector = Array(dimensions).fill(0);
    for (const word of text.toLowerCase().match(/\w{4,}/g)) vector[Bun.hash.crc32(word) % dimensions] += 0.1;
    return vector;
  };
  const api = mockApi(({ body }) => ({
    data: body.input.map((text, index) => ({ index, embedding: bagOfWords(text, body.dimensions) })),
  }));
  const project = example("search", "OPENAI", api);
  await project.run();
  expect(await project.rows("SELECT text[:15] FROM answers WHERE place = 1 ORDER BY id")).toEqual([
    ["Oil the chain e"],
    ["A refund goes b"],
    ["Store the batte"],
  ]);

  api.requests.length = 0;
  project.edit("files/docs/care.md", "weekly", "monthly");
  project.remove("files/docs/delivery.md");
  expect((await project.run()).counts("passage_vectors")).toEqual([0, 1, 2]);
  expect(api.requests.map(({ body }) => body.input)).toEqual([[expect.stringContaining("monthly")]]);
});

test("the jaffle shop is checked and tested before any run, and then built in two environments", async () => {
  const project = example("jaffle_shop");
  const saved = project.read("croft.columns.json");
  expect((await project.croft(["validate", "--strict"])).problems).toEqual([]);
  expect((await project.croft(["test"])).data).toMatchObject({ passed: 3, failed: 0 });

  expect((await project.run()).problems).toEqual([]);
  expect(project.read("croft.columns.json")).toBe(saved);
  const customers = "SELECT order_count, lifetime_value::VARCHAR, is_regular FROM customers ORDER BY customer_id";
  expect(await project.rows(customers)).toEqual([
    [4, "29.75", true],
    [2, "23.50", false],
    [1, "16.90", false],
    [1, "0.00", false],
    [0, "0.00", false],
  ]);
  const { columns } = (await project.croft(["graph", "--column", "raw_payments.amount"])).data;
  expect(columns).toEqual(expect.arrayContaining(["orders.coupon_amount", "customers.lifetime_value"]));

  await project.croft(["--env", "dev", "clone"]);
  expect((await project.run(["--env", "dev"])).built).toEqual(["customers"]);
  expect(await project.rows("SELECT count(*) FROM customers WHERE is_regular", "--env", "dev")).toEqual([[2]]);

  project.edit("assets/marts/customers.sql", "<> 'returned'", "<> 'placed'");
  expect((await project.croft(["test"], 1)).data).toMatchObject({ passed: 2, failed: 1 });
});
