// Opens the table or query that an asset names, in whichever kind of database that is.
import { toProblem } from "../problem.ts";
import { send } from "../protocol.ts";
import { openMysql } from "./mysql.ts";
import { openPostgres } from "./postgres.ts";
import { connect, databaseProblem } from "./server.ts";
import type { Source, TableOrQuery } from "./source.ts";
import { openSqlite } from "./sqlite.ts";

/** Either `secret` or `path`: see src/project/database_option.h. */
export interface Location extends TableOrQuery {
  secret?: string;
  path?: string;
}

/** Whatever the database refuses, there or in `use`, is SOURCE_ERROR. `url` is the secret's value. */
export async function withSource<T>(location: Location, url: string, use: (source: Source) => Promise<T>): Promise<T> {
  try {
    if (location.path !== undefined) return await use(openSqlite(location.path, location));
    const [dialect, server] = await connect(url, String(location.secret), "SOURCE_ERROR");
    return await use(await (dialect === "postgres" ? openPostgres : openMysql)(server, location));
  } catch (thrown) {
    throw databaseProblem(
      thrown,
      "SOURCE_ERROR",
      location.table === undefined ? "run `sql`" : `read ${location.table}`,
    );
  }
}

/** What croft is told of a source before its rows. */
export const descriptionOf = ({ columns, primaryKey }: Source) => ({
  fields: columns.map(({ name, types, tag }) => ({ name, types, tag })),
  primaryKey: primaryKey.map(({ name }) => name),
});

export interface CatalogJob {
  job: "catalog";
  source: Location;
  url?: string;
}

/** For `croft new database`: sends a table's description with its indexed columns, or a problem. */
export async function describeTable({ source, url }: CatalogJob): Promise<void> {
  try {
    const table = await withSource(source, url ?? "", async (opened) => ({
      ...descriptionOf(opened),
      indexed: await opened.indexed(),
    }));
    send({ type: "table", ...table });
  } catch (thrown) {
    send({ type: "failed", problem: toProblem(thrown) });
  }
}
