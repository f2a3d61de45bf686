// Following a page of the manual as a reader would: its files are saved, its commands are typed into one shell, and
// what that prints is compared with the page.
import { expect } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CHECKOUT, CROFT, onEnd, until } from "./harness.ts";
import { fakeCrontab } from "./scheduled_project.ts";

export const readPage = (page) => readFileSync(join(CHECKOUT, "docs", page), "utf8");

/** A `console` block holds commands. A block is a file if its first line names one, or the sentence before it does. */
export function stepsOf(text) {
  return [...text.matchAll(/(?:`(files\/[\w.]+|croft\.json)`:\n\n)?^```(\w*)\n(.*?)^```/gms)].flatMap(
    ([, named, language, body]) => {
      if (language === "console")
        return [...body.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, shown]) => ({ command, shown }));
      const file = named ?? body.match(/^(?:--|\/\/) ([\w/]+\.[\w.]+)\n/)?.[1];
      return file ? [{ file, body }] : [];
    },
  );
}

/** Leaves out what differs from run to run, and the closing suggestions, which the pages do not show. */
const comparable = (output) =>
  output
    .replace(/^next: .*\n( {6}.*\n)*/gm, "")
    .replace(/\b[\d.]+ m?s\b/g, "DURATION")
    .replace(/\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?!Z)[\d.+:]*/g, "TIME")
    .replace(/ +/g, " ")
    .trim();

/** In a page, `...` stands for any text. */
const patternOf = (shown) => new RegExp(`^${comparable(shown).split("...").map(RegExp.escape).join(".*")}$`, "s");

/** One bash, so that `cd`, variables and background jobs last from command to command. */
export function openShell(project, env) {
  const bash = Bun.spawn(["bash"], {
    cwd: project.root,
    env: {
      ...env,
      HOME: process.env.HOME,
      TZ: "UTC",
      G_SLICE: "always-malloc",
      PATH: `${dirname(CROFT)}:${fakeCrontab().env.PATH}`,
    },
    stdin: "pipe",
    stdout: "pipe",
  });
  let printed = "";
  const reading = (async () => {
    for await (const text of bash.stdout.pipeThrough(new TextDecoderStream())) printed += text;
  })();
  onEnd(async () => {
    bash.stdin.write("kill $(jobs -p) 2>/dev/null\n");
    await bash.stdin.end();
    await reading;
  });

  return async (command) => {
    printed = "";
    bash.stdin.write(`{ ${command}\n} </dev/null 2>&1; printf '\\0'\n`);
    await bash.stdin.flush();
    const output = () => printed.replace("\0", "");
    // A background job is ready once it has printed a line.
    await until(() => printed.includes("\0") && (!command.endsWith("&") || output().endsWith("\n")));
    return output();
  };
}

export async function follow(text, type) {
  let token = "";
  for (const { file, body, command, shown } of stepsOf(text)) {
    if (file) {
      const path = join((await type("pwd")).trim(), file);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, body);
      continue;
    }
    const output = await type(command.replace("TOKEN", token));
    token = output.match(/croft confirm (\w+)/)?.[1] ?? token;
    expect(comparable(token ? output.replaceAll(token, "TOKEN") : output), command).toMatch(patternOf(shown));
  }
}
