// ctx.vars: the `vars` of croft.json.
import { Problem } from "./problem.ts";

/** What the language and its libraries ask of any object. */
const PROBES = ["then", "toJSON", "asymmetricMatch", "$$typeof", "nodeType"];

/** Where the project has variables, reading another name throws. */
export function variables(values: Record<string, unknown> | undefined): Readonly<Record<string, unknown>> {
  if (!values) return Object.freeze({});
  return new Proxy(Object.freeze(values), {
    get(target, name) {
      if (typeof name === "symbol" || name in target || PROBES.includes(name)) return Reflect.get(target, name);
      throw new Problem("UNKNOWN_VARIABLE", `there is no variable \`${name}\``, {
        suggest: { word: name, candidates: Object.keys(target) },
      });
    },
  });
}
