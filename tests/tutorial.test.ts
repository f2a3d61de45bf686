// The tutorial and the guides, followed as a reader would: their files are saved, their commands are typed into one
// shell, and what that prints is compared with the page.
import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { newDatabase, useServers } from "./databases.ts";
import { CHECKOUT, CROFT, mockApi, onEnd, Project, until, useHarness } from "./harness.ts";
import { MINIO, objectStore } from "./object_store.ts";
import { fakeCrontab } from "./scheduled_project.ts";
import { freePort, sqliteIn } from "./servers.ts";
import { cell, workbook } from "./workbooks.ts";

useHarness();
useServers();

const read = (page) => readFileSync(join(CHECKOUT, "docs", page), "utf8");

/** A `console` block holds commands. A block is a file if its first line names one, or the sentence before it does. */
function stepsOf(text) {
  return [...text.matchAll(/(?:`(files\/[\w.]+|croft\.json)`:\n\n)?^```(\w*)\n(.*?)^```/gms)].flatMap(
    ([, named, language, body]) => {
      if (language === "console")
        return [...body.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, shown]) => ({ command, shown }));
      const file = named ?? body.match(/^(?:--|\/\/) ([\w/]+\.[\w.]+)\n/)?.[1];
      return file ? [{ file, body }] : [];
    },
  );
}

/** Leaves out what differs from run to run, and the closing suggestions, which the pages do not show. */
const comparable = (output) =>
  output
    .replace(/^next: .*\n( {6}.*\n)*/gm, "")
    .replace(/\b[\d.]+ m?s\b/g, "DURATION")
    .replace(/\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?!Z)[\d.+:]*/g, "TIME")
    .replace(/ +/g, " ")
    .trim();

/** In a page, `...` stands for any text. */
const patternOf = (shown) => new RegExp(`^${comparable(shown).split("...").map(RegExp.escape).join(".*")}$`, "s");

/** One bash, so that `cd`, variables and background jobs last from command to command. */
function openShell(project, env) {
  const bash = Bun.spawn(["bash"], {
    cwd: project.root,
    env: {
      ...env,
      HOME: process.env.HOME,
      TZ: "UTC",
      G_SLICE: "always-malloc",
      PATH: `${dirname(CROFT)}:${fakeCrontab().env.PATH}`,
    },
    stdin: "pipe",
    stdout: "pipe",
  });
  let printed = "";
  const reading = (async () => {
    for await (const text of bash.stdout.pipeThrough(new TextDecoderStream())) printed += text;
  })();
  onEnd(async () => {
    bash.stdin.write("kill $(jobs -p) 2>/dev/null\n");
    await bash.stdin.end();
    await reading;
  });

  return async (command) => {
    printed = "";
    bash.stdin.write(`{ ${command}\n} </dev/null 2>&1; printf '\\0'\n`);
    await bash.stdin.flush();
    const output = () => printed.replace("\0", "");
    // A background job is ready once it has printed a line.
    await until(() => printed.includes("\0") && (!command.endsWith("&") || output().endsWith("\n")));
    return output();
  };
}

async function follow(text, type) {
  let token = "";
  for (const { file, body, command, shown } of stepsOf(text)) {
    if (file) {
      const path = join((await type("pwd")).trim(), file);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, body);
      continue;
    }
    const output = await type(command.replace("TOKEN", token));
    token = output.match(/croft confirm (\w+)/)?.[1] ?? token;
    expect(comparable(token ? output.replaceAll(token, "TOKEN") : output), command).toMatch(patternOf(shown));
  }
}

test("the tutorial prints what it shows", async () => {
  const text = read("tutorial.md").replaceAll("8787", await freePort());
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

const GUIDES = readdirSync(join(CHECKOUT, "docs/guides")).filter((name) => stepsOf(read(`guides/${name}`)).length);

test.each(GUIDES.filter((name) => MINIO || !name.includes("s3")))("the guide %s prints what it shows", async (name) => {
  const text = read(`guides/${name}`);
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
