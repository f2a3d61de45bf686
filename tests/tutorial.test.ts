// The tutorial and the guides print what they show.
import { expect, test } from "bun:test";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { newDatabase, useServers } from "./databases.ts";
import { CHECKOUT, mockApi, Project, useHarness } from "./harness.ts";
import { follow, openShell, readPage, stepsOf } from "./manual_pages.ts";
import { MINIO, objectStore } from "./object_store.ts";
import { freePort, sqliteIn } from "./servers.ts";
import { cell, workbook } from "./workbooks.ts";

useHarness();
useServers();

test("the tutorial prints what it shows", async () => {
  const text = readPage("tutorial.md").replaceAll("8787", freePort());
  expect(stepsOf(text).length).toBeGreaterThan(15);
  await follow(text, openShell(new Project(null)));
});

/** The APIs that the guides call. */
function answer({ path, query, body }) {
  if (path === "/issues")
    return ["Ada", "Linus"].map((name, i) => ({ id: i + 1, author: { name } })).slice(query.page - 1, query.page);
  if (path === "/events")
    return [1, 2, 3]
      .map((id) => ({ id, updated_at: `2026-03-0${id}T09:00:00Z` }))
      .filter((event) => event.updated_at >= (query.since ?? ""));
  const content = body.messages[0].content.includes("warm") ? "Thank you so much!" : "Thank you.";
  return { choices: [{ message: { content } }], usage: { prompt_tokens: 20, completion_tokens: 5 } };
}

/** The databases that the guides read and write. Returns their secrets. */
async function databasesFor(project) {
  const [shop, crm] = await Promise.all([newDatabase("postgres"), newDatabase("mysql")]);
  shop.run(`CREATE TABLE orders (id bigint PRIMARY KEY, total numeric(12,2), updated_at timestamptz);
    CREATE INDEX ON orders (updated_at); INSERT INTO orders SELECT n, n, '2025-03-01' FROM generate_series(1, 3) AS n`);
  crm.run(`CREATE TABLE customers (id int PRIMARY KEY, name text, born date);
    INSERT INTO customers VALUES (1, 'Ada', '1815-12-10'), (2, 'Linus', '0000-00-00')`);
  sqliteIn(project).run(
    "CREATE TABLE notes (id integer PRIMARY KEY, body text); INSERT INTO notes VALUES (1, 'hello')",
  );
  return { SHOP_DB: shop.url(), CRM_DB: crm.url() };
}

async function bucketWithOrders() {
  const { bucket, env } = await objectStore();
  await bucket.write("orders/year=2025/part-0.csv", "id,total\n1,20\n2,35\n");
  await bucket.write("orders/year=2026/part-0.csv", "id,total\n3,12\n");
  return env;
}

const BUDGET = workbook(
  {
    Notes: [["Amounts are in euros."]],
    Teams: [
      ["Budget for 2026"],
      [],
      ["Team", "Approved on", "Amount"],
      ["Garden", cell(46050, 's="1"'), 12500.5],
      ["Kitchen", cell(46056, 's="1"'), 8000],
      ["Total", null, 20500.5],
    ],
  },
  { formats: ["yyyy-mm-dd"] },
);

const GIT_SETTINGS = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "test",
  GIT_COMMITTER_NAME: "test",
  EMAIL: "test@example.com",
};

const GUIDES = readdirSync(join(CHECKOUT, "docs/guides")).filter((name) => stepsOf(readPage(`guides/${name}`)).length);

// tests/cluster/ follows the one that needs a cluster.
const canRun = (name) => !name.includes("cluster") && (MINIO || !name.includes("s3"));

test.each(GUIDES.filter(canRun))("the guide %s prints what it shows", async (name) => {
  const text = readPage(`guides/${name}`);
  const api = mockApi(answer);
  const project = new Project(null);
  // A guide may make a folder beside the project.
  project.root = project.path("shop");
  mkdirSync(project.root);
  await project.croft(["init"], 0, { env: { TZ: "UTC" } });
  if (name !== "check-in-ci.md") project.linkPackages();
  if (name === "load-workbook.md") project.write("files/budget.xlsx", BUDGET);
  const databases = text.includes("$SHOP_DB") ? await databasesFor(project) : {};
  const type = openShell(project, {
    ...databases,
    ...(name.includes("s3") && (await bucketWithOrders())),
    ...GIT_SETTINGS,
    TRACKER_TOKEN: "made-up",
    OPENAI_API_KEY: "made-up",
    OPENAI_BASE_URL: api.url,
  });
  await follow(text.replaceAll("https://api.example.com", api.url), type);
  await project.croft(["validate", "--types"]);
});
