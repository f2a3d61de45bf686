// Streamed answers: they reach the code as they arrive, and only a whole and successful one is replayed.
import { expect, test } from "bun:test";
import { gate, mockApi, Project, until, useHarness } from "./harness.ts";
import { rawApi } from "./raw_api.ts";

useHarness();

const SDKS = 'import OpenAI from "openai"; import Anthropic from "@anthropic-ai/sdk"; import * as fs from "node:fs";';
const ASK = '{ model: "m", max_tokens: 9, messages: [], stream: true }';

const event = (data) => `${data.type ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`;
const DIALECTS = {
  openai: {
    open: (url) => `await new OpenAI({ apiKey: "k", baseURL: "${url}" }).chat.completions.create(${ASK})`,
    start: "",
    word: (content) => event({ choices: [{ delta: { content } }] }),
    read: "part.choices[0].delta.content",
    stop: "data: [DONE]\n\n",
    error: event({ id: "c", choices: [], error: { message: "overloaded" } }),
  },
  responses: {
    open: (url) => `await new OpenAI({ apiKey: "k", baseURL: "${url}" }).responses.create(${ASK})`,
    start: event({ type: "response.created", response: { error: null } }),
    word: (delta) => event({ type: "response.output_text.delta", delta }),
    read: 'part.delta ?? ""',
    stop: event({ type: "response.completed", response: { error: null } }),
    error: event({ type: "error", message: "overloaded" }),
  },
  claude: {
    open: (url) => `await new Anthropic({ apiKey: "k", baseURL: "${url}" }).messages.create(${ASK})`,
    start: event({ type: "message_start", message: {} }),
    word: (text) => event({ type: "content_block_delta", delta: { text } }),
    read: 'part.delta?.text ?? ""',
    stop: event({ type: "message_stop" }),
    error: event({ type: "error", error: { type: "overloaded_error" } }),
  },
};
const dialects = Object.entries(DIALECTS);
const streamOf = (parts) => new Response(parts, { headers: { "content-type": "text/event-stream" } });

/** `a` reads a stream into `text`, and makes the file `heard` at each word, before it runs `onWord`. */
async function listening(dialect, url, { before = "", onWord = "", caught = "throw error;", after = "" } = {}) {
  const project = new Project();
  project.linkPackages();
  project.items(1);
  project.transform(
    "a",
    `inputs: ["items"], key: "id", incremental: true, reuse: "1 day", async each(r, { http }) { let text = ""; ${before}
      try { for await (const part of ${dialect.open(url)}) {
        text += ${dialect.read}; if (text) { fs.writeFileSync("heard", ""); ${onWord} } }
      } catch (error) { ${caught} }
      ${after} return { id: r.id, text }; }`,
    SDKS,
  );
  await project.run(["items", "--only"]);
  return project;
}

/** Sends one word, and the rest only once the code has heard it. */
const halting = (dialect, project, rest) =>
  streamOf(async function* () {
    yield dialect.start + dialect.word("a");
    await until(() => project.exists("heard"));
    yield* rest;
  });

test.each(dialects)("%s: a stream is heard before it ends, and saved before its end is", async (_, dialect) => {
  const api = mockApi(() => halting(dialect, project, [dialect.word("b"), dialect.stop]));
  const after = 'if (process.env.CRASH) process.kill(process.pid, "SIGKILL");';
  const project = await listening(dialect, api.url, { after });
  await project.run([], 1, { env: { CRASH: "1" } });
  expect((await project.run()).step("a")).toMatchObject({ requests: 0, replayed: 1 });
  expect(await project.value("SELECT text FROM a")).toBe("ab");
});

test.each(dialects)("%s: an error inside a stream is not kept, and costs no earlier answer", async (_, dialect) => {
  let rest = [dialect.error];
  const api = mockApi(({ path }) => (path === "/first" ? {} : halting(dialect, project, rest)));
  const before = `await http.post("${api.url}/first", {});`;
  const project = await listening(dialect, api.url, { before, caught: "if (!process.env.LENIENT) throw error;" });
  await project.run([], 1);
  expect((await project.run([], 0, { env: { LENIENT: "1" } })).step("a")).toMatchObject({ requests: 1, replayed: 1 });
  rest = [dialect.word("b"), dialect.stop];
  expect((await project.run(["a", "--redo", "true"])).step("a")).toMatchObject({ requests: 1, replayed: 1 });
  expect(await project.value("SELECT text FROM a")).toBe("ab");
});

test.each(dialects)("%s: a stream that ends before its last event is not kept", async (_, dialect) => {
  const rest = () => (api.requests.length > 1 ? dialect.word("b") + dialect.stop : "");
  const api = mockApi(() => streamOf(dialect.start + dialect.word("a") + rest()));
  const project = await listening(dialect, api.url);
  await project.croft(["preview", "a"]);
  await project.run();
  expect([api.requests.length, await project.value("SELECT text FROM a")]).toEqual([2, "ab"]);
});

test.each(["drops", "keeps"])("a whole stream is saved first, though the server %s the connection", async (manner) => {
  const { openai } = DIALECTS;
  const chunk = (text) => `${text.length.toString(16)}\r\n${text}\r\n`;
  const api = await rawApi(async (socket) => {
    socket.write(`HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n${chunk(openai.word("a"))}`);
    await until(() => project.exists("heard"));
    socket[manner === "drops" ? "end" : "write"](chunk(`${openai.word("b") + openai.stop}: ping\n\n`));
  });
  const after = 'if (process.env.CRASH) process.kill(process.pid, "SIGKILL");';
  const project = await listening(openai, api.url, { after });
  await project.run([], 1, { env: { CRASH: "1" } });
  await project.run();
  expect([api.paths.length, await project.value("SELECT text FROM a")]).toEqual([1, "ab"]);
});

test("an error inside a stream that stays open costs no earlier answer", async () => {
  const { claude } = DIALECTS;
  const never = gate();
  const failing = async function* () {
    yield claude.start + claude.error;
    await never.opened;
  };
  const api = mockApi(({ path }) => {
    if (path === "/first") return {};
    return streamOf(api.requests.length === 2 ? failing : claude.start + claude.stop);
  });
  const project = await listening(claude, api.url, { before: `await http.post("${api.url}/first", {});` });
  expect((await project.run([], 1)).problem("ASSET_CODE_ERROR").hint).toContain("no whole answer");
  expect((await project.run()).step("a")).toMatchObject({ requests: 1, replayed: 1 });
});

test("`reuse` keeps no outage that came as JSON with a 200, and does keep a refusal", async () => {
  const answers = {
    "/array": [{ candidates: [] }, { error: { code: 503 } }],
    "/alone": { error: { code: 429 } },
    "/refusal": { error: { code: 404 } },
    "/record": { id: 1, error: { code: 500 } },
  };
  const api = mockApi(({ path }) => answers[path]);
  const project = new Project();
  project.items(1);
  const calls = Object.keys(answers).map((path) => `await http.post("${api.url}${path}", {});`);
  const each = `async each({ id }, { http }) { ${calls.join(" ")} return { id }; }`;
  project.transform("a", `inputs: ["items"], key: "id", incremental: true, reuse: "1 day", ${each}`);
  await project.run();
  await project.run(["a", "--redo", "true"]);
  expect(api.requests.slice(4).map(({ path }) => path)).toEqual(["/array", "/alone"]);
});

test("a stream that the code leaves is saved whole, unless it threw", async () => {
  const { openai } = DIALECTS;
  const api = mockApi(() => halting(openai, project, [openai.word("b"), openai.stop]));
  const onWord = 'if (process.env.LEAVE === "throw") throw new Error("no"); if (process.env.LEAVE) break;';
  const project = await listening(openai, api.url, { onWord });
  await project.run([], 1, { env: { LEAVE: "throw" } });
  project.remove("heard");
  await project.croft(["preview", "a"], 0, { env: { LEAVE: "break" } });
  await project.run();
  expect([api.requests.length, await project.value("SELECT text FROM a")]).toEqual([2, "ab"]);
});

test("a stream that is left and never ends is given up, and not saved", async () => {
  const { openai } = DIALECTS;
  const never = gate();
  const stalled = async function* () {
    if (api.requests.length === 1) await never.opened;
    yield openai.word("b") + openai.stop;
  };
  const api = mockApi(() => halting(openai, project, stalled()));
  const project = await listening(openai, api.url, { onWord: "if (process.env.LEAVE) break;" });
  await project.croft(["preview", "a"], 0, { env: { LEAVE: "1" } });
  await project.run();
  expect([api.requests.length, await project.value("SELECT text FROM a")]).toEqual([2, "ab"]);
});

test("tokens of compaction and of Gemini are counted", async () => {
  const project = new Project();
  const totals = { input_tokens: 10, output_tokens: 2 };
  const iterations = [
    { type: "compaction", input_tokens: 100, cache_read_input_tokens: 50, output_tokens: 30 },
    { type: "message", ...totals },
  ];
  const usageMetadata = {
    promptTokenCount: 150,
    toolUsePromptTokenCount: 10,
    candidatesTokenCount: 2,
    thoughtsTokenCount: 30,
  };
  const gemini = [{ usageMetadata: { promptTokenCount: 150 } }, { usageMetadata }];
  const bodies = {
    compacted: JSON.stringify({ usage: { ...totals, iterations } }),
    compacted_events:
      event({ type: "message_start", message: { usage: totals } }) +
      event({ type: "message_delta", usage: { output_tokens: 2, iterations } }),
    gemini: JSON.stringify({ usageMetadata }),
    gemini_array: JSON.stringify(gemini),
    gemini_events: gemini.map(event).join(""),
  };
  const api = mockApi(({ path }) => new Response(bodies[path.slice(1)]));
  project.items(1);
  for (const name of Object.keys(bodies))
    project.transform(name, `inputs: ["items"], async *rows() { await fetch("${api.url}/${name}"); yield { a: 1 }; }`);
  const result = await project.run();
  for (const name of Object.keys(bodies)) expect(result.step(name).tokens, name).toEqual({ input: 160, output: 32 });
});
