// Watches top-level code while assets are described. A file that looks at the clock, the environment or the disk
// may define something else next time, so its description is not kept. Requests and exits are refused.
import { isUserFile, Problem } from "./problem.ts";

const LOAD_HINT = "Top-level code runs whenever croft reads the file: move the work into rows().";

/** The user's files whose code has looked outside. A package that does so as it loads counts against none. */
const lookers = new Set<string>();

export const hasLookedOutside = (path: string): boolean => lookers.has(path);

function noteCallers(): void {
  for (const [, path] of (new Error().stack ?? "").matchAll(/^\s+at (?:[^/\n]* \()?(\/.*?):\d+(?::\d+)?\)?$/gm))
    if (isUserFile(path)) lookers.add(path);
}

function watchCalls(owner: object, names: string[]): void {
  const functions = owner as Record<string, (...args: unknown[]) => unknown>;
  for (const name of names)
    functions[name] = new Proxy(functions[name], {
      apply(original, self, args) {
        noteCallers();
        return Reflect.apply(original, self, args);
      },
    });
}

function watchClock(): void {
  watchCalls(Date, ["now"]);
  watchCalls(Math, ["random"]);
  watchCalls(Temporal.Now, ["instant", "plainDateISO", "plainDateTimeISO", "zonedDateTimeISO"]);
  globalThis.Date = new Proxy(Date, {
    construct(original, args, target) {
      if (args.length === 0) noteCallers();
      return Reflect.construct(original, args, target);
    },
  });
}

function watchEnvironment(): void {
  const noting =
    <A extends unknown[], R>(operation: (...args: A) => R) =>
    (...args: A) => {
      noteCallers();
      return operation(...args);
    };
  process.env = new Proxy(process.env, {
    get: noting((env, name) => Reflect.get(env, name)),
    has: noting(Reflect.has),
    ownKeys: noting(Reflect.ownKeys),
    set: (env, name, value) => Reflect.set(env, name, value),
  });
}

export function watchTopLevel(): void {
  watchClock();
  watchEnvironment();
  watchCalls(Bun, ["file", "spawn", "spawnSync"]);
  watchCalls(Bun.Glob.prototype, ["scan", "scanSync"]);
  watchCalls(process, ["cwd"]);

  const refuse = (what: string) => () => {
    throw new Problem("ASSET_INVALID", `the file ${what} while it loads`, { hint: LOAD_HINT });
  };
  globalThis.fetch = Object.assign(refuse("makes a request"), { preconnect() {} });
  process.exit = refuse("calls process.exit()");
}
