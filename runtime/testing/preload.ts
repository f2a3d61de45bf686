// What `bun test` loads before a project's tests: their modules, and the line to croft.
import { format } from "node:util";
import "../definition.ts";
import { ask, listen, send, serve } from "../protocol.ts";
import { build } from "./build.ts";

Bun.plugin({
  name: "croft/test",
  setup: (plugin) => void plugin.module("@zabaca/croft/test", () => ({ exports: { build }, loader: "object" })),
});

// Croft words the results itself, so it shows nothing that Bun prints.
for (const method of ["log", "info", "warn", "error", "debug"] as const)
  console[method] = (...values: unknown[]) => send({ type: "printed", text: `${format(...values)}\n` });

listen<{ text: string }>("log", ({ text }) => send({ type: "printed", text }));

void serve();
for (const name of await ask<string[]>({ type: "secrets" })) delete process.env[name];
