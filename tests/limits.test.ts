// Each limit from both sides. A command is killed past TIME_CAP_MS, and fails the test past MEMORY_CAP.
import { expect, test } from "bun:test";
import { mockApi, onEnd, Project, useHarness } from "./harness.ts";

useHarness();

const MIB = 2 ** 20;
const TIME_CAP_MS = 150_000;
const MEMORY_CAP = 3072 * MIB;

/** Runs the project, and expects the assets named over_* to be refused and all others to be built. */
async function expectLimits(project) {
  const run = project.start(["run", "--json"]);
  const cap = setTimeout(() => run.kill("SIGKILL"), TIME_CAP_MS);
  const { stdout, peakBytes } = await run.done;
  clearTimeout(cap);
  const { data, problems } = JSON.parse(stdout);
  const over = data.steps.map((step) => step.asset).filter((name) => name.startsWith("over_"));
  expect(over).not.toEqual([]);
  expect(problems.map((p) => [p.asset, p.code])).toEqual(over.map((name) => [name, "LIMIT_EXCEEDED"]));
  expect(peakBytes).toBeLessThan(MEMORY_CAP);
}

function file(project, name, ending, contents) {
  project.write(`files/${name}.${ending}`, contents);
  project.ingest(name, `file: "files/${name}.${ending}"`);
}

test("source size, columns and nesting", async () => {
  const project = new Project();
  for (const [side, extra] of Object.entries({ at: 0, over: 1 })) {
    const names = Array.from({ length: 2000 + extra }, (_, i) => `c${i}`);
    const levels = 255 + extra * 2;
    project.sql(`${side}_source`, "SELECT 1 AS a --".padEnd(4 * MIB + extra, "x"));
    project.sql(`${side}_columns_sql`, `SELECT ${names.map((name) => `1 AS ${name}`)}`);
    file(project, `${side}_columns_csv`, "csv", `${names}\n${names.map(() => 1)}\n`);
    file(project, `${side}_nesting_file`, "ndjson", `{"a": ${"[".repeat(levels)}${"]".repeat(levels)}}\n`);
    project.ingest(
      `${side}_nesting_code`,
      `*rows() { let a = 1; for (let i = 0; i < ${levels}; i++) a = [a]; yield { a }; }`,
    );
  }
  await expectLimits(project);
  expect(await project.rows("SELECT c1999, (SELECT length(a) FROM at_nesting_file) FROM at_columns_csv")).toEqual([
    [1, 510],
  ]);
});

test("row size", async () => {
  const project = new Project({ concurrency: 1 });
  for (const [side, bytes] of Object.entries({ at: 64 * MIB - 64, over: 64 * MIB + 1 })) {
    file(project, `${side}_csv`, "csv", `id,text\n1,${"x".repeat(bytes)}\n`);
    project.ingest(`${side}_code`, `*rows() { yield { text: "x".repeat(${bytes}) }; }`);
  }
  await expectLimits(project);
  expect(await project.rows("SELECT strlen(text) FROM at_csv UNION ALL SELECT strlen(text) FROM at_code")).toEqual(
    Array(2).fill([64 * MIB - 64]),
  );
});

test("response size", async () => {
  const project = new Project({ concurrency: 1 });
  const api = mockApi(({ query }) => new Response(Buffer.alloc(Number(query.bytes), "x")));
  for (const [side, bytes] of Object.entries({ at: 256 * MIB, over: 256 * MIB + 1 }))
    project.ingest(
      `${side}_response`,
      `async *rows({ http }) { yield { n: (await http.get("${api.url}?bytes=${bytes}")).text.length }; }`,
    );
  await expectLimits(project);
  expect(await project.value("SELECT n FROM at_response")).toBe(256 * MIB);
});

test("a body that an ingest reads whole, and a download, that say they are too large", async () => {
  const project = new Project();
  const server = Bun.listen({
    hostname: "127.0.0.1",
    port: 0,
    socket: {
      data(socket, bytes) {
        const length = 2 ** Number(/\d+/.exec(String(bytes))[0]) + 1;
        socket.write(`HTTP/1.1 200 OK\r\ncontent-length: ${length}\r\n\r\nid\n`);
      },
    },
  });
  onEnd(() => server.stop(true));
  const url = `http://127.0.0.1:${server.port}`;
  project.ingest("over_download", `file: "${url}/52.csv"`);
  project.ingest("over_whole", `async *rows() { yield { a: await (await fetch("${url}/31")).text() }; }`);
  project.ingest(
    "at_pieces",
    `async *rows() { for await (const piece of (await fetch("${url}/31")).body) return yield { n: piece.length }; }`,
  );
  await expectLimits(project);
});
