// An asset's code as one text: its own and that of the files it imports, with no comments, types or formatting,
// and without what nothing uses.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isUserFile } from "../problem.ts";
import { type Token, tokenize } from "./syntax.ts";

export interface Bundle {
  tokens: Token[];
  /** The absolute paths of its files, the entry first. */
  sources: string[];
  /** What it leaves out: packages, and modules of Node's or Bun's, without "node:". */
  imports: string[];
}

/** Whether a specifier that looks like a package's is an alias from tsconfig.json for the user's own file. */
function isAlias(specifier: string, folder: string): boolean {
  try {
    const path = Bun.resolveSync(specifier, folder);
    return path.startsWith("/") && isUserFile(path);
  } catch {
    return false;
  }
}

const leavePackagesOut: Bun.BunPlugin = {
  name: "packages",
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, ({ path, resolveDir }) =>
      path !== "@zabaca/croft" && isAlias(path, resolveDir) ? undefined : { path, external: true },
    );
  },
};

/** Bun keeps a shebang, and comments that open with `!`; it then minifies the code around them in another way. */
const plainComments: Bun.BunPlugin = {
  name: "comments",
  setup(build) {
    build.onLoad({ filter: /\.[cm]?[jt]s$/ }, ({ path, loader }) => {
      const written = readFileSync(path, "utf8");
      if (loader === "text" || !/^#!|\/[/*]!/.test(written)) return undefined;
      const source = written.replace(/^#!/, "//");
      let contents = "";
      for (const { text, offset } of tokenize(source))
        contents += source.slice(contents.length, offset).replace(/(\/[/*])!/g, "$1 ") + text;
      return { contents: contents + source.slice(contents.length), loader };
    });
  },
};

/** With `packages`, their code is taken in too. Throws what Bun has to say of source that it cannot read. */
export async function bundle(entry: string, packages: boolean): Promise<Bundle> {
  const { success, logs, outputs, metafile } = await Bun.build({
    entrypoints: [entry],
    target: "bun",
    minify: { whitespace: true, syntax: true },
    // Bun would put in their values, and moving the project would be an edit.
    define: {
      __dirname: "import.meta.dir",
      __filename: "import.meta.path",
      "process.env.NODE_ENV": "import.meta.mode",
    },
    plugins: packages ? [] : [leavePackagesOut, plainComments],
    metafile: true,
    throw: false,
  });
  if (!success) throw logs.find(({ level }) => level === "error");
  const inputs = Object.entries(metafile?.inputs ?? {});
  const imports = inputs.flatMap(([, input]) => input.imports.filter(({ external }) => external));
  const tokens = tokenize(await outputs[0].text());
  const named = new Set(tokens.map(({ text }) => text));
  const used = imports.map(({ path }) => path).filter((path) => named.has(`"${path}"`));
  return {
    tokens,
    sources: [...new Set([entry, ...inputs.map(([path]) => resolve(path))])],
    imports: [...new Set(used.map((path) => path.replace(/^node:/, "")))],
  };
}
