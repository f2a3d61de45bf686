import { expect, test } from "bun:test";
import { CROFT, Project, useHarness } from "./harness.ts";

useHarness();

async function shell(project, script) {
  const child = Bun.spawn(["bash", "-c", script], {
    cwd: project.root,
    env: { PATH: process.env.PATH, CROFT, G_SLICE: "always-malloc", ASAN_OPTIONS: "exitcode=99" },
    stdout: "pipe",
    stderr: "pipe",
  });
  const [exit, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
  return { exit, stdout, stderr };
}

test("the envelope has every field, wherever --json stands", async () => {
  const project = new Project({ timezone: "Asia/Tokyo" });
  const done = await project.plain(["--json", "--version"]);
  expect(done.stderr).toBe("");
  expect(done.stdout.trimEnd()).not.toContain("\n");
  const envelope = JSON.parse(done.stdout);
  expect(envelope).toEqual({
    schemaVersion: 1,
    ok: true,
    command: "version",
    croftVersion: expect.stringMatching(/^\d+\.\d+\.\d+$/),
    timezone: "Asia/Tokyo",
    durationMs: expect.any(Number),
    data: { version: envelope.croftVersion, storeFormat: 1, package: expect.stringMatching(/package$/) },
    problems: [],
    next: [],
  });
});

test.each([
  [["stauts"], "no command `stauts`", "Did you mean `status`?"],
  [["build"], "no command `build`", "Did you mean `run`?"],
  [["help", "querry"], "no command `querry`", "Did you mean `query`?"],
  [["run", "--dryrun"], "no option --dryrun", "Did you mean `--dry-run`?"],
  [["run", "--full-refresh"], "no option --full-refresh", "--rebuild"],
  [["logs", "orders", "failed"], "no use for `failed`", "Did you mean `--failed`?"],
  [["status", "-check"], "no option -check", "Did you mean `--check`?"],
  [["status", "--check=yes"], "--check takes no value", "`--check` alone"],
  [["graph", "--format", "mermiad"], "--format cannot be `mermiad`", "Did you mean `mermaid`?"],
  [["graph", "--format"], "--format needs a value", "--format text|mermaid"],
  [["logs", "--limit", "--runs"], "--limit needs a value", "--limit N"],
  [["logs", "--limit", "-1"], "whole number", "digits"],
  [["logs", "--limit", "99999999999999999999"], "whole number", "digits"],
  [["completion", "bsah"], "cannot be `bsah`", "Did you mean `bash`?"],
  [["describe"], "needs its ASSET", "croft describe ASSET"],
  [["query", "SELECT", "1"], "too many arguments", "quotes"],
  [["query", "FROM t", "--csv"], "no option --csv", "Did you mean `--format csv`?"],
  [["query", "FROM t", "-o", "t.csv"], "no option -o", "Did you mean `--output FILE`?"],
  [["query", "FROM t", "--format", "json"], "cannot be `json`", "--json"],
  [["--verison"], "`--verison`", "Did you mean `--version`?"],
  [["docs", "lookback"], "`lookback`", "`croft docs cursors`"],
  [["docs", "transfroms"], "`transfroms`", "Did you mean `transforms`? `croft docs --list`"],
  [["docs", "CHECK_FAILD"], "`CHECK_FAILD`", "Did you mean `CHECK_FAILED`?"],
])("%j is a usage error that leads to the fix", async (args, message, hint) => {
  const result = await new Project(null).croft(args, 2);
  expect(result.envelope).toMatchObject({ ok: false, command: args[0], timezone: "UTC", data: {} });
  expect(result.codes).toEqual(["USAGE_ERROR"]);
  expect(result.problems[0].message).toContain(message);
  expect(result.problems[0].hint).toContain(hint);
});

test("a secret's value on the command line is refused, and not repeated", async () => {
  for (const args of [["set", "KEY", "hunter22"], ["KEY=hunter22"]])
    expect((await new Project(null).croft(["secrets", ...args], 2)).text).not.toContain("hunter22");
});

test("values may start with a dash, and need no UTF-8 locale", async () => {
  const sql = "-- größe\nSELECT $1::VARCHAR AS a, $2::VARCHAR AS b, $3::VARCHAR AS c, $4 AS d";
  const args = ["query", "--param", "-90d", sql, "--param=größe=1", "--param", "-h", "--param=--raw"];
  const { data } = await new Project().croft(args, 0, { env: { LANG: "C" } });
  expect(data.rows).toEqual([{ a: "-90d", b: "größe=1", c: "-h", d: "--raw" }]);
});

test("--help wins over a mistake beside it, and runs nothing", async () => {
  const project = new Project(null);
  const help = await project.plain(["help", "init"]);
  expect(help.stdout).toContain("Usage: croft init [DIR]");
  expect(await project.plain(["init", "shop", "--nope", "--help"])).toEqual(help);
  expect(project.exists("shop")).toBe(false);
  expect((await project.plain([])).stdout).toMatch(/^ {2}status +show each asset/m);
});

test("control characters are never printed raw, in text or in JSON", async () => {
  const project = new Project(null);
  const word = "a\x1b[2J\x7f\u009b\u202e";
  expect((await project.plain([word])).stderr).toContain("`a\\x1b[2J\\x7f\\x9b\\u202e`");
  const result = await project.croft([word], 2);
  expect(result.text).toContain("a\\u001B[2J\\u007f\\u009b");
  expect(result.envelope.command).toBe(word);
});

test("an argument that is not UTF-8 still gives one valid object", async () => {
  const done = await shell(new Project(), `"$CROFT" describe $'caf\\xe9' --json`);
  expect(done.exit).toBe(2);
  expect(JSON.parse(done.stdout).problems[0].message).toContain("not UTF-8");
});

test("a reader that has gone is no failure, and output that cannot be written is one", async () => {
  const project = new Project(null);
  for (const flag of ["", "--json"]) {
    const gone = await shell(project, `exec 3> >(:); wait $!; "$CROFT" docs problems ${flag} >&3`);
    expect(gone).toEqual({ exit: 0, stdout: "", stderr: "" });
    const full = await shell(project, `"$CROFT" docs problems ${flag} > /dev/full`);
    expect(full.exit).toBe(1);
    expect(full.stderr).toContain("error[DISK_FULL]: cannot write standard output");
  }
  expect((await shell(project, `"$CROFT" version >&-`)).exit).toBe(1);
});

test("bash completes commands, options, values and assets, and runs no asset code", async () => {
  const project = new Project();
  project.write("assets/crm/orders.ts", "await Bun.write('ran', '');");
  project.sql("order_totals", "FROM orders");
  const lines = {
    "croft de": "describe delete",
    "croft run --dr": "--dry-run",
    "croft run --from -90d ord": "order_totals orders",
    "croft --json logs --limit 5 order_": "order_totals",
    "croft describe orders ": "--json --env --help",
    "croft graph --format ": "text mermaid",
    "croft graph --format=m": "mermaid",
    "croft docs CHECK_": "CHECK_INVALID CHECK_FAILED",
    "croft query 'FROM ord": "",
  };
  const tries = Object.keys(lines).map((line) => `try ${Bun.$.escape(line)}`);
  const done = await shell(
    project,
    `source <("$CROFT" completion bash)
     try() { COMP_LINE=$1 COMP_POINT=\${#1}; _croft "$CROFT"; echo "\${COMPREPLY[*]}"; }
     ${tries.join("\n")}`,
  );
  expect(done.stdout.split("\n").slice(0, -1)).toEqual(Object.values(lines));
  expect([project.exists("ran"), project.exists(".croft")]).toEqual([false, false]);
});
