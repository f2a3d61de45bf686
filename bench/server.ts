// A `croft serve` on loopback, for as long as a case needs it.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { residentBytes } from "./measure.ts";
import { CROFT, type Project } from "./project.ts";

export async function serve(project: Project) {
  const child = Bun.spawn([CROFT, "serve", "--port", "0"], { cwd: project.root, stdout: "ignore", stderr: "pipe" });
  const announcement = join(project.root, ".croft/serve.json");
  while (!existsSync(announcement)) {
    if (child.exitCode !== null) throw new Error(await new Response(child.stderr).text());
    await Bun.sleep(10);
  }
  const { url, token } = JSON.parse(readFileSync(announcement, "utf8"));
  const route = `${url}/query`;
  const authorization = `Bearer ${token}`;
  return {
    url,
    route,
    authorization,
    residentBytes: () => residentBytes(String(child.pid)),

    /** Throws unless the first row has these values. */
    async expect(sql: string, values: object): Promise<void> {
      const response = await fetch(route, {
        method: "POST",
        headers: { authorization },
        body: JSON.stringify({ sql }),
      });
      const text = await response.text();
      if (!response.ok || !Bun.deepMatch(values, JSON.parse(text).data.rows[0] ?? {}))
        throw new Error(`${sql}: expected ${JSON.stringify(values)}, and got ${text}`);
    },

    async [Symbol.asyncDispose](): Promise<void> {
      child.kill();
      await child.exited;
    },
  };
}
