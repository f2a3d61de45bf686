// A project with a database to load from or publish to. Each server starts when a test of the file first needs it.
import { afterAll } from "bun:test";
import { onEnd, Project } from "./harness.ts";
import { Mariadb, Postgres, proxyTo, sqliteIn } from "./servers.ts";

export const SERVERS = ["postgres", "mysql"];
export const DATABASES = [...SERVERS, "sqlite"];

const started = new Map();

/** Call once at the top of each test file. */
export function useServers() {
  afterAll(async () => {
    for (const server of started.values()) await (await server).stop();
    started.clear();
  });
}

export async function newDatabase(kind) {
  if (!started.has(kind)) started.set(kind, (kind === "postgres" ? Postgres : Mariadb).start());
  return (await started.get(kind)).database();
}

/** The secret DB holds a server's URL. */
export async function projectWith(kind, config) {
  const project = new Project(config);
  const db = kind === "sqlite" ? sqliteIn(project) : await newDatabase(kind);
  if (db.url) project.write(".env", `DB=${db.url()}\n`);
  const load = (name, options) => project.ingest(name, `database: ${db.option}, ${options}`);
  return { project, db, load };
}

/** From now on the project reaches its server through a proxy. */
export async function throughProxy(project, db) {
  const proxy = await proxyTo(db.server.port);
  onEnd(proxy.close);
  project.write(".env", `DB=${db.url(proxy.port)}\n`);
  return proxy;
}

/** A table of the numbers from 1, as `n`. */
export const numbers = (kind, count) =>
  ({
    postgres: `generate_series(1, ${count}) AS n`,
    mysql: `(SELECT seq AS n FROM seq_1_to_${count}) AS s`,
    sqlite: `(WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < ${count}) SELECT n FROM s)`,
  })[kind];
