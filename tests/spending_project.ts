import { mockApi, Project } from "./harness.ts";

export const USAGE = { input_tokens: 900, output_tokens: 100 };

/** Options for a command whose clock stands at that day and hour of March 2026, as in "02T09:30". */
export const on = (time) => ({ env: { CROFT_NOW: `2026-03-${time.padEnd(8, ":00")}:00Z` } });

/** `items`, and `t`, whose each() sends one request for each of them. */
export class SpendingProject extends Project {
  answer = ({ body }) => ({ label: `label ${body.id}`, usage: USAGE });

  constructor(count, options, config = {}) {
    super(config);
    this.api = mockApi((request) => this.answer(request));
    this.items(count);
    if (options !== undefined) this.each(options);
  }

  each(options, sent = "{ id: r.id }") {
    this.define(`${options && `${options},`} async each(r, { http }) {
      return { id: r.id, label: (await http.post("${this.api.url}", ${sent}, { retries: 0 })).json().label }; }`);
  }

  define(options) {
    this.transform("t", `inputs: ["items"], key: "id", incremental: true, ${options}`);
  }

  /** The ids that were sent since the last call. */
  sent() {
    return this.api.requests.splice(0).map(({ body }) => body.id);
  }

  async statusOf(name, options) {
    return (await this.croft(["status"], 0, options)).data.assets.find(({ asset }) => asset === name);
  }
}

/** `t` sends its rows to a job, and waits until the test sets the job's `done`. */
export function jobProject(count, options = "") {
  const project = new SpendingProject(count, undefined, { concurrency: 1 });
  const jobs = [];
  project.answer = ({ path, query, body }) => {
    if (path === "/jobs") return { job: jobs.push({ rows: body }) - 1 };
    const { done, rows } = jobs[query.job];
    return { results: done === true ? rows : done };
  };
  project.define(`${options} batch: 10, async each(rows, { http, fresh, later }) {
    const { job } = (await http.post("${project.api.url}/jobs", rows)).json();
    const { results } = (await fresh(() => http.get("${project.api.url}/poll", { query: { job } }))).json();
    return results ? results.map(({ id, v }) => ({ id, v })) : later("10m"); }`);
  return { project, jobs };
}
