// Brings a database's copy of a table level. src/run/publish/database.c gives the job.
import { Problem } from "../problem.ts";
import { ask, send } from "../protocol.ts";
import { secret } from "../secrets.ts";
import type { Copy, CopyColumn, Mark } from "./copy.ts";
import { openMysqlCopy } from "./mysql_copy.ts";
import type { Location } from "./open.ts";
import { openPostgresCopy } from "./postgres_copy.ts";
import { connect, databaseProblem } from "./server.ts";
import { openSqliteCopy } from "./sqlite_copy.ts";

interface PublishJob extends Mark {
  database: Location & { table: string };
  columns: CopyColumn[];
  /** Places in `columns`. */
  key: number[];
  rows: string;
  keys?: string;
  /** The files hold what has changed since `lastVersion`. */
  changesOnly: boolean;
  lastVersion?: string;
  /** With --rebuild: a copy that another publish made may be written over. */
  takesOver: boolean;
}

/** SQLSTATEs of a value that does not fit its column or an index, and MariaDB's number for JSON that it rejects. */
const UNFIT_STATES = /^22|^54000/;
const MARIADB_CHECK_FAILED = 4025;
const REPEATED_KEY = /^23(505|000)$|^SQLITE_CONSTRAINT_(PRIMARYKEY|UNIQUE)$/;

async function openCopy({ path, secret: name = "", table }: PublishJob["database"]): Promise<Copy> {
  if (path !== undefined) return openSqliteCopy(path, table);
  const [dialect, server] = await connect(secret(name), name, "DESTINATION_ERROR");
  return (dialect === "postgres" ? openPostgresCopy : openMysqlCopy)(server, table);
}

/** The version also vouches for a publish that has been renamed. */
function requireOwn(job: PublishJob, { found }: Copy): void {
  const { table } = job.database;
  if (found === "foreign")
    throw new Problem("PUBLISH_CONFLICT", `there is a table ${table} already, which croft did not make`, {
      hint: "Publish to another table. If that one is of no more use, drop it.",
    });
  if (
    found === "nothing" ||
    job.takesOver ||
    ["", job.owner].includes(found.owner) ||
    found.version === job.lastVersion
  )
    return;
  throw new Problem("PUBLISH_CONFLICT", `the table ${table} is the copy of another publish, \`${found.owner}\``, {
    hint: `Publish to another table, or take this one over with \`croft run ${job.owner} --rebuild\`.`,
  });
}

function problemOf(thrown: unknown, { database, owner, changesOnly }: PublishJob): Problem {
  const { errno, sqlState, code, where } = thrown as Record<string, string | undefined>;
  const problem = databaseProblem(thrown, "DESTINATION_ERROR", `write ${database.table}`);
  const state = String(sqlState ?? (database.path ? code : errno));
  if (UNFIT_STATES.test(state) || Number(errno) === MARIADB_CHECK_FAILED) {
    const column = /, column (.+?)(: "|$)/m.exec(where ?? "")?.[1];
    const place = column ? `, in the column \`${column}\`` : "";
    return new Problem("PUBLISH_VALUE_UNFIT", `${problem.message}${place}`, {
      hint: "Mend the value or cast its column in an SQL asset, and publish that.",
      details: { column },
    });
  }
  if (REPEATED_KEY.test(state) && changesOnly)
    problem.fields.hint = `If another program has written to the copy, \`croft run ${owner} --rebuild\` sends all rows anew.`;
  return problem;
}

export async function run(job: PublishJob): Promise<void> {
  const contents = { ...job, key: job.key.map((place) => job.columns[place]) };
  try {
    const copy = await openCopy(job.database);
    requireOwn(job, copy);
    if (!job.changesOnly) await copy.replaceAll(contents);
    else if (typeof copy.found === "object" && copy.found.version === job.lastVersion)
      await copy.applyChanges(contents);
    else return send({ type: "needsAll" });
    // A step that has been stopped does not answer.
    await ask({ type: "commit" });
    await copy.commit(job);
  } catch (thrown) {
    throw problemOf(thrown, job);
  }
}
