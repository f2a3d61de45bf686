// A project with an hourly ingest `orders` and its reader `totals`, which a person ran at 10:05.
import { chmodSync } from "node:fs";
import { mockApi, Project } from "./harness.ts";

/** Options for a command whose clock stands at that time of 2 March 2026, or at a whole instant. */
export const at = (time, env = {}) => ({
  env: { CROFT_NOW: time.includes("T") ? time : `2026-03-02T${time.padEnd(8, ":00")}Z`, ...env },
});

export const refusal = (status, headers) => () => new Response("no", { status, headers });

export const fetching = (url) =>
  `key: "id", async *rows({ http }) { yield (await http.get("${url}", { retries: 0 })).json(); }`;

export class ScheduledProject extends Project {
  /** What the API answers, and what the webhook does. */
  answer = () => [{ id: 1 }];
  hear = () => ({});

  constructor(options = "", config = {}) {
    super({ notify: { webhook: "$ALERTS" }, ...config });
    this.api = mockApi((request) => this.answer(request));
    this.hook = mockApi((request) => this.hear(request));
    this.write(".env", `ALERTS=${this.hook.url}/services/s3cr3t-path\n`);
    this.ingest("orders", `schedule: "every hour", ${options} ${fetching(this.api.url)}`);
    this.sql("totals", "SELECT count(*) AS n FROM orders");
  }

  static async ran(options, config) {
    const project = new ScheduledProject(options, config);
    await project.run([], 0, at("10:05"));
    project.api.requests.length = 0;
    return project;
  }

  serve(count) {
    this.answer = () => Array.from({ length: count }, (_, i) => ({ id: i + 1 }));
  }

  due(time, exit = 0, env = {}) {
    return this.run(["--due"], exit, at(time, env));
  }

  /** The result of `status`, with `of(asset)`. */
  async status(time) {
    const result = await this.croft(["status"], 0, at(time));
    return Object.assign(result, { of: (name) => result.data.assets.find(({ asset }) => asset === name) });
  }

  /** The first line of each alert, without the project's name. */
  get alerts() {
    return this.hook.requests.map(({ body }) => body.text.split("\n")[0].replace(`${body.project}: `, ""));
  }
}

/** A `crontab` that keeps its table in the file `table`. Commands get it by way of `env`. */
export function fakeCrontab() {
  const folder = new Project(null);
  folder.write(
    "crontab",
    `#!/bin/sh
    cd "$(dirname "$0")"
    if [ -e "refuse$1" ]; then echo "you are not allowed to use this program" >&2; exit 1; fi
    if [ "$1" = - ]; then cat >new && mv new table
    elif [ -e table ]; then cat table
    else echo "no crontab for you" >&2; exit 1; fi`,
  );
  chmodSync(folder.path("crontab"), 0o755);
  return Object.assign(folder, { env: { PATH: `${folder.root}:${process.env.PATH}`, HOME: folder.root } });
}
