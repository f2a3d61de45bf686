// In a test, the worker that runs an asset sends its requests to the process that runs the test. Both ends are here.
import { Problem } from "../problem.ts";
import { stop } from "../stop.ts";
import type { BuildOptions, TestRequest } from "./test.d.ts";

const URL_HEADER = "x-croft-url";
const UNANSWERED_HEADER = "x-croft-unanswered";
const nativeFetch = globalThis.fetch;

/** A Unix socket that has no file. */
const socketAt = (name: string) => `\0${name}`;

/** The kernel refuses the connection anyway (src/worker/offline.h). This says why, for all that goes through node:net. */
export async function explainRefusals(): Promise<void> {
  const { Socket } = await import("node:net");
  Socket.prototype.connect = () => {
    throw stop(
      new Problem("REQUEST_NOT_ANSWERED", "the code opens a connection of its own, and a test has no network", {
        hint: "Make the request with ctx.http, fetch, or an SDK built on fetch: build()'s `http` function answers those.",
      }),
    );
  };
}

/** A request without an answer stops the step, so that nothing retries it or takes it for one bad row. */
export function relayedFetch(relay: string): typeof fetch {
  async function send(target: string | URL | Request, init?: BunFetchRequestInit): Promise<Response> {
    const url = String(target);
    const headers = new Headers(init?.headers);
    headers.set(URL_HEADER, encodeURIComponent(url));
    const { method = "GET", body, signal } = init ?? {};
    const direct = { method, body, signal, headers, redirect: "manual", proxy: false, unix: socketAt(relay) };
    const response = await nativeFetch("http://relay/", direct as RequestInit);
    if (response.headers.has(UNANSWERED_HEADER))
      throw stop(new Problem("REQUEST_NOT_ANSWERED", `the test has no answer to ${method} ${url}`));
    return Object.defineProperty(response, "url", { value: url });
  }
  return Object.assign(send, { preconnect: () => {} });
}

async function toTestRequest(raw: Request): Promise<TestRequest> {
  const headers = new Headers(raw.headers);
  const url = decodeURIComponent(headers.get(URL_HEADER) ?? "");
  headers.delete(URL_HEADER);
  headers.set("host", new URL(url).host);
  const text = await raw.text();
  const json = () => JSON.parse(text);
  const body = text && headers.get("content-type")?.includes("json") ? json() : text;
  return { method: raw.method, url, headers, body, json, text: () => text };
}

/** Listens for one build. `thrown` has what the test's own function has thrown. */
export function openRelay(answer: BuildOptions["http"]) {
  const thrown: unknown[] = [];
  const name = `croft-${crypto.randomUUID()}`;
  const server = Bun.serve({
    unix: socketAt(name),
    async fetch(raw, self) {
      self.timeout(raw, 0);
      try {
        const given = await answer?.(await toTestRequest(raw));
        if (given !== undefined) return given instanceof Response ? given : Response.json(given);
      } catch (error) {
        thrown.push(error);
      }
      return new Response(null, { headers: { [UNANSWERED_HEADER]: "true" } });
    },
  });
  return { name, thrown, [Symbol.dispose]: () => void server.stop(true) };
}
