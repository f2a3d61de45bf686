// A connection to a PostgreSQL or MySQL server, and its failures as problems.
import { readFileSync } from "node:fs";
import { SQL } from "bun";
import { Problem } from "../problem.ts";

type Dialect = "postgres" | "mysql";
export type Server = Bun.ReservedSQL;

const SCHEMES: Record<string, Dialect> = {
  "postgres:": "postgres",
  "postgresql:": "postgres",
  "mysql:": "mysql",
  "mariadb:": "mysql",
};

const SHORTEST_HIDDEN_PASSWORD = 4;
let password = "";

/** SQLSTATEs of a lost connection, a deadlock, a lack of resources, a held lock, and a server that stops or starts. */
const PASSING_STATES = /^(08|40|53|55P03|57P0[123]|70100)/;
const PASSING_MYSQL_NUMBERS = [1040, 1053, 1205, 1927];
/** Those of a query that is wrong, or that meets a value which it cannot take. 42000 and 42501 may be a lack of rights. */
const MISTAKEN_STATES = /^(2[123]|42(?!000|501))/;
const MYSQL_SYNTAX_ERROR = 1064;
const NETWORK_CODES =
  /CONNECTION_(CLOSED|TIMEOUT|REFUSED|FAILED)|^E(CONN|TIMEDOUT|NOTFOUND|AI_AGAIN|PIPE|\w+UNREACH)|^SQLITE_(BUSY|LOCKED)/;

interface DriverError {
  message: string;
  code?: string;
  errno?: string | number;
  sqlState?: string;
  hint?: string;
  detail?: string;
}

const sentence = (text: string) => text.replace(/\.?$/, ".");

function adviceOn(failure: DriverError, code: string, state: string, transient: boolean): string | undefined {
  if (/CERT|UNABLE_TO_VERIFY|HOSTNAME_MISMATCH/.test(String(failure.code)))
    return "Check the server's certificate. If a private CA signed it, add `sslrootcert=FILE` to the URL.";
  if (/TLS_NOT_AVAILABLE/.test(String(failure.code))) return "The URL asks for TLS. Turn it on at the server.";
  if (/AUTHENTICATION_FAILED/.test(String(failure.code)))
    return "Check the URL's user and password, and that the server has TLS if the URL asks for it.";
  if (state === "25006" && code === "SOURCE_ERROR")
    return "An ingest only reads. Give `sql` a SELECT that writes nothing.";
  if (state.startsWith("28")) return "Check the URL's user and password. Write `@` in a password as %40.";
  if (transient) return "Check that the database is up and can be reached, then run again.";
  if (/^Unsupported column type/.test(failure.message))
    return "MySQL's VECTOR cannot be read as it is. List the columns in `sql`, and CAST that one AS BINARY.";
  if (/allowPublicKeyRetrieval/.test(failure.message))
    return "Use TLS. Or, on a network that you trust, add `allowPublicKeyRetrieval=true` to the URL.";
  if (failure.code === "SQLITE_READONLY_ROLLBACK")
    return "A program was killed while it wrote the file. Open and query it once with `sqlite3`, which undoes that write.";
  if (failure.code === "SQLITE_NOTADB") return "Give the path of a SQLite file that is not encrypted.";
  if (code === "DESTINATION_ERROR" && /^(0A000|2BP01)$/.test(state) && failure.detail?.includes("depends on"))
    return "The input's columns have changed. Drop what depends on the copy, run again, and make that anew.";
  if (failure.hint) return sentence(failure.hint);
  const mistaken =
    MISTAKEN_STATES.test(state) || failure.errno === MYSQL_SYNTAX_ERROR || /^(no such|near ")/.test(failure.message);
  return mistaken && code === "SOURCE_ERROR"
    ? "Correct the query. It runs at the source, in that database's own dialect."
    : undefined;
}

/** `doing` completes "cannot …". What is a problem already stays as it is. */
export function databaseProblem(thrown: unknown, code: string, doing: string, connecting = false): Problem {
  if (thrown instanceof Problem) return thrown;
  const failure = thrown as DriverError;
  const state = failure.sqlState ?? (typeof failure.errno === "string" ? failure.errno : "");
  const transient =
    PASSING_STATES.test(state) ||
    NETWORK_CODES.test(String(failure.code)) ||
    (state !== "" && PASSING_MYSQL_NUMBERS.includes(failure.errno as number));
  const words = failure.detail ? `${failure.message} (${failure.detail})` : failure.message;
  const shown = password.length >= SHORTEST_HIDDEN_PASSWORD ? words.replaceAll(password, "[redacted]") : words;
  return new Problem(code, `cannot ${doing}: ${shown}`, {
    hint: adviceOn(failure, code, state, transient),
    details: { sqlState: state || undefined, transient: transient || undefined, connecting: connecting || undefined },
  });
}

/** Without the two slashes, Bun would take the scheme for the name of a host. */
function parseUrl(text: string, secret: string, code: string): URL {
  const url = URL.parse(text.trim());
  if (url && url.protocol in SCHEMES && url.href.startsWith(`${url.protocol}//`) && !url.hash) return url;
  throw new Problem(code, `the secret ${secret} holds no postgres:// or mysql:// URL`, {
    hint: "Write it as postgres://USER:PASSWORD@HOST:5432/DATABASE. In a password, `/`, `?` and `#` are %2F, %3F and %23.",
    details: { connecting: true },
  });
}

const decoded = (text: string) =>
  new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get("text") ?? "";

/**
 * As with the servers' own clients, a connection has TLS if the server offers that, unless the URL says otherwise. Bun
 * reads the mode from the URL, but the authority to trust only for PostgreSQL.
 */
function tlsOf({ searchParams }: URL, dialect: Dialect): Bun.SQL.PostgresOrMySQLOptions["tls"] {
  const authority = searchParams.get("sslrootcert") ?? searchParams.get("ssl-ca");
  if (dialect === "mysql" && authority) return { ca: readFileSync(authority) };
  const stated = [...searchParams.keys()].some((name) => /^(ssl|tls)/i.test(name));
  return stated || (dialect === "postgres" && process.env.PGSSLMODE) ? undefined : "prefer";
}

/** One connection, which is not opened again if it breaks: that would go on outside the transaction. */
export async function connect(text: string, secret: string, code: string): Promise<[Dialect, Server]> {
  const url = parseUrl(text, secret, code);
  const dialect = SCHEMES[url.protocol];
  password = decoded(url.password);
  try {
    const pool = new SQL({
      url: url.href,
      adapter: dialect,
      max: 1,
      database: decoded(url.pathname.slice(1)) || undefined,
      tls: tlsOf(url, dialect),
      allowPublicKeyRetrieval: url.searchParams.get("allowPublicKeyRetrieval") === "true",
    });
    return [dialect, await pool.reserve()];
  } catch (thrown) {
    throw databaseProblem(thrown, code, `connect to $${secret}`, true);
  }
}

/** Runs statements that have no parameters. */
export const execute = (server: Server, sql: string) => server.unsafe(sql).simple();

/** A statement's rows, as the text that the server sent. */
export async function textRows(server: Server, sql: string): Promise<(string | null)[][]> {
  const rows: (Buffer | null)[][] = await execute(server, sql).raw();
  return rows.map((row) => row.map((value) => value?.toString() ?? null));
}

/** The first value of each of a statement's rows, which is never NULL. */
export const textList = async (server: Server, sql: string): Promise<string[]> =>
  (await textRows(server, sql)).map(([value]) => String(value));

/** The problem of a table that is not there, with the names of those that are. */
export function unknownTable(thrown: unknown, table: string, tables: string[]): Problem {
  const problem = databaseProblem(thrown, "SOURCE_ERROR", `read ${table}`);
  problem.fields.hint = "Spell `table` as the database does, capitals included; put its schema before it if need be.";
  problem.fields.suggest = { word: table, candidates: tables };
  return problem;
}
