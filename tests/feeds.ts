// Ingests from code whose rows a test serves.
import { mockApi, Project } from "./harness.ts";

/** Ingests that each give what `served[name]` holds. `since[name]` is what the code was last given. */
export function feeds(options, config = {}) {
  const project = new Project(config);
  const feed = { project, served: {}, since: {} };
  feed.api = mockApi(({ path, body }) => {
    const name = path.slice(1);
    feed.since[name] = body.since;
    const rows = feed.served[name] ?? [];
    return typeof rows === "string" ? new Response(rows) : rows;
  });
  for (const [name, text] of Object.entries(options)) {
    const since = 'typeof since === "bigint" ? since + "n" : since';
    project.ingest(
      name,
      `${text}, async *rows({ http, since }) { yield (await http.post("${feed.api.url}/${name}", { since: ${since} })).json(); }`,
    );
  }
  feed.load = (served, args = [], exit = 0) => {
    feed.served = served;
    feed.since = {};
    return project.run(args, exit);
  };
  return feed;
}

export const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, change(v)]));
export const stamped = (values) => values.map((at, id) => ({ id, at }));
export const KEYED = 'key: "id", incremental: "at"';
export const keyed = (more) => `key: "id", incremental: { field: "at", ${more} }`;
