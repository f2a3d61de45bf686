import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, mockApi, Project, useHarness } from "./harness.ts";

useHarness();

const read = (path) => readFileSync(join(CHECKOUT, path), "utf8");
const PAGES = readdirSync(join(CHECKOUT, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => ({ name: name.slice(0, -3), text: read(`docs/${name}`) }));
const CODES = [...read("src/base/codes.def").matchAll(/^CODE\((\w+),/gm)].map((match) => match[1]);

/** {heading: text} for the third-rank headings of a page. */
function entries(page) {
  const parts = read(`docs/${page}.md`).split(/^(?=##+ )/m);
  return Object.fromEntries(
    parts.filter((part) => part.startsWith("### ")).map((part) => [part.match(/ (.*)/)[1], part]),
  );
}

const optionsIn = (text) => [...new Set(text.match(/(?<![\w-])--[a-z][a-z-]*/g))];

test("every problem code has an entry with its cause, effect and fix, and no other has", async () => {
  const problems = entries("problems");
  expect(Object.keys(problems).sort()).toEqual(CODES.toSorted());
  for (const entry of Object.values(problems))
    expect(entry).toMatch(/^### \w+\n\n.{40,}- \*\*Data:\*\* .+- \*\*Fix:\*\* ./s);

  const project = new Project(null);
  const { data } = await project.croft(["docs", "--list"]);
  expect(data.codes).toEqual(CODES);
  expect(data.topics.map((topic) => topic.name)).toEqual(PAGES.map((page) => page.name).sort());
  for (const code of ["CYCLE", CODES.at(-1)])
    expect((await project.plain(["docs", code.toLowerCase()])).stdout.trim()).toBe(problems[code].trim());
  expect((await project.plain(["docs", "sql"])).stdout).toBe(read("docs/sql.md"));
});

test("help, the man page and the manual agree on commands and options", async () => {
  const project = new Project(null);
  const { commands } = (await project.croft(["help"])).data;
  const man = (await project.plain(["help", "--man"])).stdout.replaceAll("\\-", "-");
  const sections = entries("commands");
  expect(Object.keys(sections)).toEqual(commands.map((command) => command.name));
  for (const { name, usage, options } of commands) {
    expect(man).toContain(usage);
    for (const option of options) expect(optionsIn(sections[name]), name).toContain(option.name);
  }

  // Whatever a page, a hint or an example tells the reader to type must exist.
  const known = new Map(commands.map(({ name, options }) => [name, options.map((option) => option.name)]));
  const texts = [...PAGES.map((page) => page.text), read("README.md"), read("src/base/codes.def")];
  const spans = texts.flatMap((text) => text.replace(/^ *```.*?^ *```/gms, "").match(/`[^`]+`/g) ?? []);
  const isCommand = (span) => /^`croft [a-z]/.test(span) && span !== "`croft in C`"; // the name in a warehouse
  const typed = spans.filter(isCommand).map((span) => span.replace(/ \|.*|\n/g, " "));
  expect(typed.length).toBeGreaterThan(100);
  for (const line of [...typed, ...commands.flatMap((command) => command.examples)]) {
    const [, name, topic] = line.match(/croft (\w+)(?: (\w+))?/);
    expect([...known.keys()], line).toContain(name);
    for (const option of optionsIn(line)) expect([...known.get(name), "--json", "--help"], line).toContain(option);
    if (name === "docs" && topic && !["TOPIC", "CODE", "COMMAND", "PAGE"].includes(topic))
      expect([...PAGES.map((page) => page.name), ...CODES, ...known.keys()], line).toContain(topic);
  }
});

test("links between pages lead somewhere", () => {
  for (const page of PAGES)
    for (const [, target] of page.text.matchAll(/\]\((\w+)\.md/g))
      expect(
        PAGES.map((other) => other.name),
        `${page.name}.md`,
      ).toContain(target);
});

const examplesOf = (text) =>
  [...text.matchAll(/^```\w*\n((?:--|\/\/) ((?:assets|lib)\/[\w/]+\.(?:sql|ts))\b.*?)^```/gms)].map(
    ([, code, file]) => ({
      code,
      file,
      name: file.match(/(\w+)\.\w+$/)[1],
    }),
  );

/** Those that would call an API, and all that read them: they are only validated. */
function needingApi(examples, assets) {
  const names = new Set(
    examples
      .filter((example) => /https?:\/\/|secrets:|from "(openai|@anthropic)/.test(example.code))
      .map(({ name }) => name),
  );
  for (let before = -1; before !== names.size; ) {
    before = names.size;
    for (const asset of assets) if (asset.inputs.some((input) => names.has(input))) names.add(asset.name);
  }
  return names;
}

test.each(PAGES.filter((page) => examplesOf(page.text).length).map((page) => [page.name, examplesOf(page.text)]))(
  "the examples in %s.md work",
  async (_, examples) => {
    const project = new Project(null);
    await project.croft(["init"]);
    project.linkPackages();
    const api = mockApi(() => ({}));
    for (const { file, code } of examples) project.write(file, code.replace(/https:\/\/[\w.-]*example\.com/g, api.url));

    const secrets = examples.flatMap(({ code }) =>
      [...code.matchAll(/secrets: \[(.*?)\]/gs)].flatMap((m) => m[1].match(/\w+/g)),
    );
    const env = { OPENAI_BASE_URL: api.url, ANTHROPIC_BASE_URL: api.url };
    for (const name of secrets) env[name] = "not-a-real-key";
    const { assets } = (await project.croft(["validate", "--types"], 0, { env })).data;
    const remote = needingApi(examples, assets);

    const local = examples
      .filter(({ file, name }) => file.startsWith("assets/") && !remote.has(name))
      .map(({ name }) => name);
    if (local.length)
      expect((await project.run([...local, "--only"], 0, { env })).built).toEqual(expect.arrayContaining(local));
    expect(api.requests).toEqual([]);
  },
);
