// The types of "@zabaca/croft/read".

declare global {
  /** Each table's row type, by name. The files in a project's .croft/types/ add to it. */
  interface CroftServedTables {}
}

/** A row whose columns are not known. */
export type Row = Record<string, unknown>;

/** The row type of a table, with the values that `query` gives: a DECIMAL, for one, is a string. */
export type RowOf<Name extends keyof CroftServedTables> = CroftServedTables[Name];

/** A Date is sent as its ISO text, and undefined as NULL. */
export type Param = string | number | bigint | boolean | Date | null | undefined;

export interface QueryOptions {
  /** The project's folder, or one inside it. Defaults to CROFT_PROJECT, and then to the working directory. */
  project?: string;
  /** A `croft serve` to ask, in place of the project. Defaults to CROFT_URL. */
  url?: string;
  /** For `url`. Defaults to CROFT_SERVE_TOKEN. */
  token?: string;
  /** More rows than this are QUERY_TOO_MANY_ROWS. Defaults to 10,000; 0 is as many as the server allows. */
  limit?: number;
  /** Past this the query is stopped, with TIMEOUT. */
  timeoutMs?: number;
}

/** As in croft's JSON output. `croft docs CODE` explains a code. */
export interface Problem {
  severity: "error" | "warning" | "info";
  code: string;
  message: string;
  hint: string;
  docs: string;
  /** In the SQL, from 1. */
  line?: number;
  column?: number;
  details?: Record<string, unknown>;
}

export class ReadError extends Error {
  constructor(problem: Problem, options?: { cause?: unknown });
  readonly code: string;
  readonly problem: Problem;
}

/** Runs one SELECT, with `params` as $1, $2 and so on. Gives all of its rows, or throws a ReadError. */
export function query<T = Row>(sql: string, params?: readonly Param[], options?: QueryOptions): Promise<T[]>;
