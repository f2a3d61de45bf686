// Runs croft on a pseudo-terminal.
import { expect } from "bun:test";
import { CROFT, onEnd, until } from "./harness.ts";

const ENV = { PATH: process.env.PATH, HOME: process.env.HOME, TERM: "xterm", G_SLICE: "always-malloc" };

/** Starts a command in a window of `cols` columns. `raw` is all that it has printed, and `text` that without codes. */
export function onTerminal(project, args, { cols = 80, env = {} } = {}) {
  const chunks = [];
  const closed = Promise.withResolvers();
  const child = Bun.spawn([CROFT, ...args], {
    cwd: project.root,
    env: { ...ENV, ASAN_OPTIONS: "exitcode=99", ...env },
    terminal: { cols, rows: 40, data: (_, bytes) => chunks.push(Buffer.from(bytes)), exit: closed.resolve },
  });
  onEnd(async () => {
    child.kill("SIGKILL");
    await child.exited;
    child.terminal.close();
  });
  const screen = {
    get raw() {
      return Buffer.concat(chunks).toString().replaceAll("\r\n", "\n");
    },
    get text() {
      return Bun.stripANSI(screen.raw).replaceAll("\r", "");
    },
    get lines() {
      return screen.text.split("\n");
    },
    type: (keys) => child.terminal.write(keys),
    async shows(pattern) {
      await until(() => pattern.test(screen.text) || Bun.peek.status(screen.exited) !== "pending");
      expect(screen.text).toMatch(pattern);
    },
    exited: Promise.all([child.exited, closed.promise]).then(([exit]) => exit),
  };
  return screen;
}

/** The same, once it has ended with that exit. */
export async function afterTerminal(project, args, exit = 0, options = {}) {
  const screen = onTerminal(project, args, options);
  const status = await screen.exited;
  if (status !== exit) throw new Error(`croft ${args.join(" ")}: exit ${status}, not ${exit}\n${screen.text}`);
  return screen;
}
