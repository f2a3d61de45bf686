// A throwaway project, the real binary, and mock APIs on loopback. All of it is cleared after each test.
import { afterEach, expect, setDefaultTimeout } from "bun:test";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const CHECKOUT = resolve(import.meta.dir, "..");
export const CROFT = resolve(process.env.CROFT ?? join(CHECKOUT, "build/bin/croft"));

// No croft exit is 99, so a sanitizer's report fails whichever test provoked it.
const SANITIZER_EXIT = 99;
export const ENV = {
  PATH: process.env.PATH,
  HOME: process.env.HOME,
  LANG: "C.UTF-8",
  G_SLICE: "always-malloc",
  G_DEBUG: "fatal-warnings",
  ASAN_OPTIONS: `exitcode=${SANITIZER_EXIT}:quarantine_size_mb=16`,
  UBSAN_OPTIONS: `exitcode=${SANITIZER_EXIT}:print_stacktrace=1`,
};

const cleanups = [];

/** Runs `cleanup` when the current test ends. */
export const onEnd = (cleanup) => cleanups.push(cleanup);

/** Call once at the top of each test file. */
export function useHarness() {
  setDefaultTimeout(180_000);
  afterEach(async () => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  });
}

/** What a command printed with --json. */
export class Result {
  constructor(done) {
    this.exit = done.exit;
    this.text = done.stdout + done.stderr;
    this.envelope = JSON.parse(done.stdout);
    this.data = this.envelope.data;
    this.problems = this.envelope.problems;
    this.codes = this.problems.map((problem) => problem.code);
    this.token = this.envelope.confirmation?.token;
  }

  /** The assets whose steps ran well, in order. */
  get built() {
    return this.data.steps.filter((step) => step.status === "ok").map((step) => step.asset);
  }

  problem(code) {
    expect(this.codes, this.text).toContain(code);
    return this.problems.find((problem) => problem.code === code);
  }

  /** The first problem of an asset. */
  problemOf(asset) {
    return this.problems.find((problem) => problem.asset === asset);
  }

  step(asset) {
    return this.data.steps.find((step) => step.asset === asset);
  }

  /** [added, updated, deleted] */
  counts(asset) {
    const { added, updated, deleted } = this.step(asset).rows;
    return [added, updated, deleted];
  }
}

export class Project {
  /** With `config` null, an empty folder. */
  constructor(config = {}) {
    const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "croft ü'")));
    onEnd(() => fs.rmSync(root, { recursive: true, force: true }));
    this.root = root;
    if (config) this.write("croft.json", JSON.stringify(config));
  }

  path(name) {
    return join(this.root, name);
  }

  write(name, contents) {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), contents);
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  exists(name) {
    return fs.existsSync(this.path(name));
  }

  /** Whether an asset's log holds that text by now. */
  logged(asset, text) {
    return this.exists(`.croft/logs/${asset}.log`) && this.read(`.croft/logs/${asset}.log`).includes(text);
  }

  remove(name) {
    fs.rmSync(this.path(name), { recursive: true });
  }

  edit(name, from, to) {
    const text = this.read(name);
    expect(text).toContain(from);
    this.write(name, text.split(from).join(to));
  }

  sql(name, text) {
    this.write(`assets/${name}.sql`, text);
  }

  /** `options` starts on line 2 of the file. */
  code(kind, name, options, imports = "") {
    const head = `import { ${kind}, fail } from "@zabaca/croft"; ${imports}`;
    this.write(`assets/${name}.ts`, `${head}\nexport default ${kind}({ ${options} });\n`);
  }

  ingest(name, options, imports) {
    this.code("ingest", name, options, imports);
  }

  transform(name, options, imports) {
    this.code("transform", name, options, imports);
  }

  publish(name, options, imports) {
    this.code("publish", name, options, imports);
  }

  /** An ingest of these rows from an NDJSON file. */
  records(name, rows, options = 'key: "id"') {
    this.write(`files/${name}.ndjson`, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
    this.ingest(name, `file: "files/${name}.ndjson", ${options}`);
  }

  /** The SQL asset `items`: `id` counts from 0, and `v` is an expression over it. */
  items(count, value = "id") {
    this.sql("items", `-- key: id\nSELECT id, ${value} AS v FROM range(${count}) AS r(id)`);
  }

  /** Lets the project import the checkout's npm packages. */
  linkPackages() {
    fs.symlinkSync(join(CHECKOUT, "node_modules"), this.path("node_modules"));
  }

  /** Starts a command. `done` settles to {exit, stdout, stderr}; a signal N gives the exit 128 + N. */
  start(args, { env = {}, stdin, binary = CROFT } = {}) {
    const child = Bun.spawn([binary, ...args], {
      cwd: this.root,
      env: { ...ENV, ...env },
      stdin: stdin === undefined ? "ignore" : Buffer.from(stdin),
      stdout: "pipe",
      stderr: "pipe",
    });
    onEnd(async () => {
      child.kill("SIGKILL");
      await child.exited;
    });
    const done = Promise.all([child.exited, child.stdout.text(), child.stderr.text()]).then(
      ([exit, stdout, stderr]) => {
        expect(exit, stderr).not.toBe(SANITIZER_EXIT);
        return { exit, stdout, stderr, peakBytes: child.resourceUsage().maxRSS };
      },
    );
    return { pid: child.pid, kill: (signal) => child.kill(signal), done };
  }

  plain(args, options) {
    return this.start(args, options).done;
  }

  /** Runs a command with --json, and expects that exit; null accepts any. */
  async croft(args, exit = 0, options = {}) {
    const done = await this.plain([...args, "--json"], options);
    if (exit !== null) expect(done.exit, `croft ${args.join(" ")}\n${done.stdout}${done.stderr}`).toBe(exit);
    return new Result(done);
  }

  run(args = [], exit = 0, options = {}) {
    return this.croft(["run", ...args], exit, options);
  }

  /** A query's rows, each as an array. */
  async rows(sql, ...flags) {
    const { data } = await this.croft(["query", sql, "--limit", "0", ...flags]);
    return data.rows.map((row) => data.columns.map((column) => row[column.name]));
  }

  async value(sql) {
    return (await this.rows(sql))[0][0];
  }

  /** {column: type}, without croft's own columns. */
  async types(table) {
    const { data } = await this.croft(["query", `FROM ${table} LIMIT 0`]);
    const own = ["_loaded_at", "_file"];
    return Object.fromEntries(data.columns.filter((c) => !own.includes(c.name)).map((c) => [c.name, c.type]));
  }
}

/** A mock API. `answer({path, query, headers, body})` gives a Response, or a value to send as JSON. */
export function mockApi(answer) {
  const api = { requests: [], active: 0, peak: 0, url: "" };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(raw) {
      const url = new URL(raw.url);
      const text = await raw.text();
      const request = {
        method: raw.method,
        path: url.pathname,
        query: Object.fromEntries(url.searchParams),
        headers: Object.fromEntries(raw.headers),
        body: text && raw.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text,
        at: performance.now(),
      };
      api.requests.push(request);
      api.peak = Math.max(api.peak, ++api.active);
      try {
        const reply = await answer(request);
        return reply instanceof Response ? reply : Response.json(reply);
      } finally {
        api.active--;
      }
    },
  });
  onEnd(() => void server.stop(true));
  api.url = `http://127.0.0.1:${server.port}`;
  return api;
}

/** Runs another program, expects it to exit with 0, and gives what it printed. */
export async function succeed(command, options) {
  const child = Bun.spawn(command, { stderr: "pipe", ...options });
  const [exit, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
  expect(exit, `${command.join(" ")}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

/** Something for a mock to wait on: `await gate.opened`. It opens at the latest when the test ends. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers();
  onEnd(resolve);
  return { opened: promise, open: resolve };
}

export async function until(condition) {
  const deadline = performance.now() + 120_000;
  while (!(await condition())) {
    expect(performance.now(), `still waiting for ${condition}`).toBeLessThan(deadline);
    await Bun.sleep(5);
  }
}

/** Code for an asset, which waits until its log holds that text. */
export const untilLogged = (asset, text) =>
  `while (!(await Bun.file(".croft/logs/${asset}.log").text()).includes("${text}")) await Bun.sleep(5);`;

/**
 * For a test of a step's `timeout`, which also runs while the code's process starts, so that no one length suits every
 * machine. `attempt(seconds)` gives a result, or nothing if its time ran out too soon: then it gets more.
 */
export async function withEnoughTime(attempt) {
  for (const seconds of [2, 8, 32]) {
    const result = await attempt(seconds);
    if (result) return result;
  }
  throw new Error(`no timeout was long enough for ${attempt}`);
}

/** Seeded random numbers: `below(n)` is a whole number under n. */
export function chance(seed) {
  let state = BigInt(seed);
  const below = (n) => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 33n) % n;
  };
  return { below, pick: (items) => items[below(items.length)] };
}
