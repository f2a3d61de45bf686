import { expect, test } from "bun:test";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { afterTerminal, onTerminal } from "./terminal.ts";

useHarness();

const widest = (screen) => Math.max(...screen.lines.map((line) => Bun.stringWidth(line)));

test("there is colour on a terminal, unless it is turned off", async () => {
  const project = new Project(null);
  expect((await afterTerminal(project, ["stauts"], 2)).raw).toContain("\x1b[1;31merror[USAGE_ERROR]\x1b[0m");
  expect((await afterTerminal(project, ["stauts"], 2, { env: { NO_COLOR: "1" } })).raw).not.toContain("\x1b");
  expect((await afterTerminal(project, ["stauts"], 2, { env: { TERM: "dumb" } })).raw).not.toContain("\x1b");
  expect((await project.plain(["stauts"])).stderr).not.toContain("\x1b");
});

test("help and the manual fit the window, and lose no word", async () => {
  const project = new Project(null);
  expect(widest(await afterTerminal(project, ["help"], 0, { cols: 50 }))).toBeLessThanOrEqual(50);
  const screen = await afterTerminal(project, ["docs", "run"], 0, { cols: 64 });
  expect(widest(screen)).toBeLessThanOrEqual(64);
  const words = (text) => text.match(/\w+/g);
  expect(words(screen.text)).toEqual(words((await project.plain(["docs", "run"])).stdout));
});

test("a table counts wide characters, and cuts and then drops columns to fit", async () => {
  const project = new Project();
  const sql = `FROM (VALUES ('東京都', 'e\u0301', 1234567890123456, repeat('界', 40), chr(27) || '[2J'), ('x', 'y', 1, 'z', 'w'))
    AS t(city, accent, number, long, last_of_the_columns)`;
  const roomy = await afterTerminal(project, ["query", sql], 0, { cols: 90 });
  const widths = roomy.lines.filter((line) => /^[┌│├└]/.test(line)).map((line) => Bun.stringWidth(line));
  expect(widths).toEqual(Array(7).fill(90));
  expect(roomy.text).toMatch(/1234567890123456 │ 界+… +│ \\x1b\[2J/);

  const narrow = await afterTerminal(project, ["query", sql], 0, { cols: 45 });
  expect(widest(narrow)).toBeLessThanOrEqual(45);
  expect(narrow.text).toContain("2 more columns: long, last_of_the_columns");
  expect(narrow.text).toContain("2 rows; --format csv cuts nothing");
});

test("the caret stands under the fault, whatever comes before it on the line", async () => {
  const project = new Project();
  project.items(1);
  project.sql("a", "\ufeff-- key: id\r\nSELECT id,\r\n\t'東京' AS city, vv\r\nFROM items\r\n");
  project.sql("b", `SELECT ${Array.from({ length: 60 }, (_, i) => `id AS c${i}`).join(", ")}, missing FROM items`);
  const { lines } = await afterTerminal(project, ["validate"], 2);
  for (const word of ["vv", "missing"]) {
    const at = lines.findIndex((line) => /^\d+ \| /.test(line) && line.includes(word));
    const columns = Bun.stringWidth(lines[at].slice(0, lines[at].indexOf(word)));
    expect(lines[at + 1]).toBe(`${"  |".padEnd(columns)}${"^".repeat(word.length)}`);
    expect(Bun.stringWidth(lines[at])).toBeLessThanOrEqual(80);
  }
  expect(lines).toContain(" --> assets/a.sql:3:16");
});

test("off a terminal a run prints plain lines, a failed check's rows, and how to confirm", async () => {
  const project = new Project();
  project.records("people", [{ id: 1 }, { id: 2 }]);
  project.sql("odd", "-- check: id % 2 = 1\nSELECT id, 'sample-' || id AS note FROM people");
  project.sql("after", "FROM odd");
  const { stderr } = await project.plain(["run"]);
  expect(stderr).not.toContain("\x1b");
  expect(stderr).toMatch(/built people +2 rows: 2 added \(.*\n +failed odd +CHECK_FAILED .*\n +skipped after /);
  expect(stderr).toMatch(/`id % 2 = 1` fails for 1 row, such.*\n.*\b2\b/);

  const asked = await project.plain(["delete", "people"]);
  expect(asked.exit).toBe(5);
  expect(asked.stderr).toMatch(/delete people, 2 rows\n.*person.*\n {2}croft confirm \S+\n/);
});

test("a live line shows rate, time left, requests and tokens, and gives way to the result", async () => {
  const project = new Project();
  const seen = gate();
  const api = mockApi(async ({ body }) => {
    // A rate takes two sights of the count.
    if (body.id === 100) await screen.shows(/running marks +[1-9]\d*\/300/);
    if (body.id === 200) await seen.opened;
    return { usage: { prompt_tokens: 7, completion_tokens: 3 } };
  });
  project.items(300);
  project.transform(
    "marks",
    `inputs: ["items"], key: "id", incremental: true,
     async each(row, { http }) { await http.post("${api.url}", { id: row.id }); return { id: row.id }; }`,
  );
  const screen = onTerminal(project, ["run"], { cols: 120 });
  await screen.shows(/running marks +\d+\/300 rows, [\d.]+\/s, .+ left, \d+ requests, [\d,]+ tokens/);
  seen.open();
  expect(await screen.exited).toBe(0);
  const last = Bun.stripANSI(screen.raw.slice(screen.raw.lastIndexOf("\x1b[J")));
  expect(last).toMatch(/built marks +300 rows: 300 added, 300 requests, 3,000 tokens/);
  expect(last).not.toContain("running");
});

test("a run says that it waits for another", async () => {
  const project = new Project();
  const held = gate();
  const api = mockApi(() => held.opened.then(() => [{ id: 1 }]));
  project.ingest("slow", `async *rows({ http }) { yield (await http.get("${api.url}")).json(); }`);
  const first = project.start(["run"]);
  await until(() => api.requests.length);
  const second = onTerminal(project, ["run"]);
  await second.shows(/waiting slow +another run is building it/);
  held.open();
  expect([(await first.done).exit, await second.exited]).toEqual([0, 0]);
  expect(second.text.match(/waiting/g)).toHaveLength(1);
});

test("only a yes at the prompt goes ahead", async () => {
  const project = new Project();
  project.items(4);
  await project.run();
  for (const [keys, exit] of [
    ["\n", 5],
    ["yep\n", 5],
    ["\x04", 5],
    ["\x03", 130],
    ["Y\n", 0],
  ]) {
    const screen = onTerminal(project, ["delete", "items"]);
    await screen.shows(/4 rows.*\nProceed\? \[y\/N\] $/s);
    screen.type(keys);
    expect(await screen.exited, screen.text).toBe(exit);
  }
  await project.croft(["query", "FROM items"], 2);
});
