// Watches top-level code while assets are described. A file that looks at the clock, the environment or the disk
// may define something else next time, so its description is not cached. Requests and exits are refused.
import { framesOf, isUserFile, Problem } from "../problem.ts";
import { isSecret } from "../secrets.ts";

const LOAD_HINT = "Top-level code runs whenever croft reads the file: move the work into rows().";

/** The user's files whose code has looked outside. A package that does so as it loads counts against none. */
const lookedOutside = new Set<string>();

export const hasLookedOutside = (path: string): boolean => lookedOutside.has(path);

/** Many files make their client at the top level. What it reads as it is made has no part in a definition. */
const SDK_FILE = /\/node_modules\/(openai|@anthropic-ai\/sdk)\//;

function noteCallers(): void {
  const paths = framesOf(new Error().stack).map(({ path }) => path);
  if (!paths.some((path) => SDK_FILE.test(path))) for (const path of paths.filter(isUserFile)) lookedOutside.add(path);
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
    get(env, name) {
      // A secret that ends up in an option is found there.
      if (!isSecret(String(name))) noteCallers();
      return Reflect.get(env, name);
    },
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
