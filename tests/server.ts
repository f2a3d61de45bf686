// A running `croft serve`, and ways to talk to it.
import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { onEnd, until } from "./harness.ts";

/** Keeps a query busy for good, and takes no CPU. */
export const ENDLESS = "SELECT sleep_ms(600000) AS n";

/** Settles once it listens on loopback, by default on a free port. `prefix` goes before the command's words. */
export async function serve(project, { prefix = [], port = "0", ...options } = {}) {
  const child = project.start([...prefix, "serve", "--port", port], options);
  const file = `.croft/${options.env?.CROFT_ENV ? `environments/${options.env.CROFT_ENV}/` : ""}serve.json`;
  const found = () => project.exists(file) && JSON.parse(project.read(file));
  await until(() => found().pid === child.pid);
  const { url, token } = found();

  const server = {
    ...child,
    url,
    token,
    /** A header that is null is left out. Gives {status, headers, envelope, data, problem}. */
    async call(path, { headers, ...init } = {}) {
      const sent = Object.entries({ Authorization: `Bearer ${token}`, ...headers }).filter(([, value]) => value);
      const response = await fetch(url + path, { ...init, headers: sent });
      const text = await response.text();
      const envelope = text && JSON.parse(text);
      const { status } = response;
      return { status, headers: response.headers, envelope, data: envelope.data, problem: envelope.problems?.[0] };
    },
    query: (sql, more, init) =>
      server.call("/query", { method: "POST", body: JSON.stringify({ sql, ...more }), ...init }),
    async rows(sql, ...params) {
      const { status, data, problem } = await server.query(sql, { params });
      expect(status, problem?.message).toBe(200);
      return data.rows.map(Object.values);
    },
    value: async (sql, ...params) => (await server.rows(sql, ...params))[0][0],
    /** Sends these bytes. `heard` is what has come back, and `closed` settles to all of it. */
    raw(bytes) {
      const socket = connect(Number(new URL(url).port), "127.0.0.1");
      onEnd(() => socket.destroy());
      const talk = { socket, heard: "" };
      socket.on("data", (data) => (talk.heard += data)).on("error", () => {});
      socket.write(bytes);
      talk.closed = new Promise((resolve) => socket.on("close", () => resolve(talk.heard)));
      return talk;
    },
    /** The text of a request for a query. */
    request(sql) {
      const body = JSON.stringify({ sql });
      return `POST /query HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
    },
    children: () =>
      (readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8").match(/\d+/g) ?? []).map(Number),
    async stop() {
      child.kill("SIGTERM");
      const { exit, stderr } = await child.done;
      expect(exit, stderr).toBe(0);
      expect(stderr).not.toMatch(/Sanitizer|runtime error|CRITICAL/);
      return stderr;
    },
  };
  return server;
}
