// What `bun test` loads before a project's tests: their modules, and the line to croft.
import { afterAll } from "bun:test";
import { format } from "node:util";
import "../definition.ts";
import { ask, listen, send, serve } from "../protocol.ts";
import { build, requireNoneRunning } from "./build.ts";

Bun.plugin({
  name: "croft/test",
  setup: (plugin) => void plugin.module("@zabaca/croft/test", () => ({ exports: { build }, loader: "object" })),
});

// Croft words the results itself, so it shows nothing that Bun prints.
for (const method of ["log", "info", "warn", "error", "debug"] as const)
  console[method] = (...values: unknown[]) => send({ type: "printed", text: `${format(...values)}\n` });

// The kernel would refuse it, in words that blame the URL.
const nativeFetch = globalThis.fetch;
async function localFetch(target: string | URL | Request, init?: BunFetchRequestInit): Promise<Response> {
  const url = target instanceof Request ? target.url : String(target);
  if (!/^https?:/i.test(url)) return nativeFetch(target as Request, init);
  throw new Error(`a test has no network, so it cannot fetch ${url}`);
}
globalThis.fetch = Object.assign(localFetch, { preconnect: () => {} });

listen<{ text: string }>("log", ({ text }) => send({ type: "printed", text }));

afterAll(requireNoneRunning);

void serve();
for (const name of await ask<string[]>({ type: "secrets" })) delete process.env[name];
