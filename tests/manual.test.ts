import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CHECKOUT, mockApi, Project, useHarness } from "./harness.ts";

useHarness();

const read = (path) => readFileSync(join(CHECKOUT, path), "utf8");
const filesOf = (pattern) => [...new Bun.Glob(pattern).scanSync(CHECKOUT)].sort();
const PAGES = filesOf("docs/**/*.md").map((path) => ({ path, name: basename(path, ".md"), text: read(path) }));
const CODES = [...read("src/base/codes.def").matchAll(/^CODE\((\w+),/gm)].map((match) => match[1]);

/** {heading: text} for the third-rank headings of a page. */
function entries(page) {
  const parts = read(`docs/reference/${page}.md`).split(/^(?=##+ )/m);
  return Object.fromEntries(
    parts.filter((part) => part.startsWith("### ")).map((part) => [part.match(/ (.*)/)[1], part]),
  );
}

const withoutCode = (text) => text.replace(/^ *```.*?^ *```/gms, "");
const optionsIn = (text) => [...new Set(text.match(/(?<![\w-])--[a-z][a-z-]*/g))];

test("every problem code has an entry with its cause, effect and fix, and no other has", async () => {
  const problems = entries("problems");
  expect(Object.keys(problems).sort()).toEqual(CODES.toSorted());
  for (const entry of Object.values(problems))
    expect(entry).toMatch(/^### \w+\n\n.{40,}- \*\*Data:\*\* .+- \*\*Fix:\*\* ./s);

  const project = new Project(null);
  const { data } = await project.croft(["docs", "--list"]);
  expect(data.codes).toEqual(CODES);
  for (const code of ["CYCLE", CODES.at(-1)])
    expect((await project.plain(["docs", code.toLowerCase()])).stdout.trim()).toBe(problems[code].trim());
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
  const spans = texts.flatMap((text) => withoutCode(text).match(/`[^`]+`/g) ?? []);
  const isCommand = (span) => /^`croft [a-z]/.test(span) && span !== "`croft in C`"; // the name in a warehouse
  const typed = spans.filter(isCommand).map((span) => span.replace(/ \|.*|\n/g, " "));
  expect(typed.length).toBeGreaterThan(100);
  for (const line of [...typed, ...commands.flatMap((command) => command.examples)]) {
    const [, name] = line.match(/croft (?:--env \w+ )?(\w+)/);
    expect([...known.keys()], line).toContain(name);
    for (const option of optionsIn(line))
      expect([...known.get(name), "--json", "--env", "--help"], line).toContain(option);
  }
});

test("the list has every page once, in groups", async () => {
  const { topics } = (await new Project(null).croft(["docs"])).data;
  const names = topics.map((topic) => topic.name);
  expect(names.toSorted()).toEqual([...new Set(PAGES.map((page) => page.name))].sort());
  expect([...new Set(topics.map((topic) => topic.group))]).toEqual(["tutorial", "guides", "reference"]);
  expect(topics).toContainEqual({ name: "load-csv", title: "Load a CSV file", group: "guides" });

  // Scripts and agents' instructions name these.
  const permanent = `architecture checks commands csv format guarantees http ingest install paid performance problems
    project query sql transforms types`;
  expect(names).toEqual(expect.arrayContaining(permanent.split(/\s+/)));
});

const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");

test.each(["README.md", ...filesOf("examples/*/README.md"), ...PAGES.map((page) => page.path)])(
  "the links of %s work on a Git host",
  (path) => {
    const links = [...withoutCode(read(path)).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)];
    const broken = links.filter(([, file, anchor]) => {
      const target = file ? join(dirname(path), file) : path;
      if (!existsSync(join(CHECKOUT, target))) return true;
      return anchor && !(read(target).match(/(?<=^#+ ).*/gm) ?? []).map(anchorOf).includes(anchor);
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  },
);

test("a link is printed as a command, and every `croft docs X` shows something", async () => {
  const project = new Project(null);
  const show = async (topic) => (await project.croft(["docs", topic])).data.text;
  expect(await show("load-api")).toContain("proxy (`croft docs http/proxies-and-certificates`)");
  expect(await show("http/retries")).toMatch(/^## Retries\n[^#]*Idempotency-Key[^#]*$/);
  expect((await project.croft(["docs", "http/nothing"], 2)).codes).toEqual(["USAGE_ERROR"]);

  const texts = ["README.md", ...filesOf("{src,runtime,templates}/**/*")].map(read);
  for (const { name } of PAGES) {
    const text = await show(name);
    expect(text, name).not.toMatch(/\]\((#|[\w./-]+\.md)/);
    texts.push(text);
  }
  const topics = new Set(texts.flatMap((text) => text.match(/(?<=croft\s+docs )\w[\w/-]*/g) ?? []));
  for (const placeholder of ["TOPIC", "CODE", "COMMAND", "PAGE"]) topics.delete(placeholder);
  expect(topics.size).toBeGreaterThan(PAGES.length);
  for (const [, alias] of read("src/cli/manual.c").matchAll(/\{"([a-z]+-\w+)", "/g)) topics.add(alias);
  for (const topic of topics) expect(await show(topic), topic).toStartWith("#");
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

// tutorial.test.ts runs those of the tutorial and the guides.
const WITH_EXAMPLES = PAGES.filter((page) => page.path.includes("/reference/") && examplesOf(page.text).length);

test.each(WITH_EXAMPLES.map((page) => [page.name, examplesOf(page.text)]))(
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
