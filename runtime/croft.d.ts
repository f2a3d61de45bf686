// The types of "@zabaca/croft".

/** A row whose columns are not known. */
export type Row = Record<string, unknown>;

/** Each table's row type, by name. The files in .croft/types/ add to it. */
// biome-ignore lint/suspicious/noEmptyInterface: generated files merge their members into it
export interface Tables {}

/** The row type of a table; `Row` until it has been run or previewed. */
export type RowOf<Name> = Name extends keyof Tables ? Tables[Name] : Row;

/** A length of time: "90s", "10m", "2h", "30 days". */
export type Duration = string;

/** A column's type, such as "DECIMAL(18,2)" or "FLOAT[1536]", or a type with the strptime format of its text. */
export type Pin = string | { type: string; format?: string; description?: string } | { description: string };

/** A plain object, or an array of them. */
export type Output = object | readonly object[];

/** What rows() may be: a generator, or a function that returns its rows. */
export type RowSource = AsyncIterable<Output> | Iterable<Output> | Promise<Output>;

export type QueryValue = string | number | bigint | boolean | Date | null | undefined;

export interface HttpInit {
  headers?: Record<string, string | null | undefined>;
  /** Added to the URL. Null and undefined are left out; an array repeats the name. */
  query?: Record<string, QueryValue | readonly QueryValue[]>;
  /** Further tries after a network error, a 408, a 429 or a 5xx. Default 3. */
  retries?: number;
  /** For each try. Default 30,000. */
  timeoutMs?: number;
  /** Statuses from 400 up that are given to the code, with no further try and no HTTP_ERROR: [404]. */
  okStatus?: readonly number[];
}

export interface HttpResponse {
  readonly status: number;
  readonly url: string;
  readonly headers: Headers;
  /** The body in the charset that the response names, or else UTF-8. Throws if it does not decode. */
  readonly text: string;
  readonly bytes: Uint8Array;
  /**
   * The body as JSON. An integer beyond ±2^53 is a bigint. Any other number that JavaScript cannot hold is rounded,
   * with the warning PRECISION_LOST; with `exact`, it is given as its text.
   */
  // biome-ignore lint/suspicious/noExplicitAny: as JSON.parse, the caller says what it is
  json<T = any>(options?: { exact?: boolean }): T;
  /** The URL that the Link header gives as rel="next". */
  readonly next: string | undefined;
}

export interface Http {
  get(url: string | URL, init?: HttpInit): Promise<HttpResponse>;
  /** The body as it came, whatever its kind. The array also has the response's status, URL and headers. */
  getBytes(
    url: string | URL,
    init?: HttpInit,
  ): Promise<Uint8Array & Pick<HttpResponse, "status" | "url" | "headers" | "bytes">>;
  /** Text, bytes, a Blob, URLSearchParams and FormData are sent as they are, and any other body as JSON. */
  post(url: string | URL, body?: unknown, init?: HttpInit): Promise<HttpResponse>;
}

export interface Context {
  readonly http: Http;
  /** The value of a name that the asset lists in `secrets`. */
  secret(name: string): string;
  /** Writes a line to the step's log. */
  log(...values: unknown[]): void;
  /** Aborted on a timeout or Ctrl-C. */
  readonly signal: AbortSignal;
  /** True under `croft preview`. */
  readonly preview: boolean;
  /** The asset's name. */
  readonly asset: string;
  /** The run's id, as `croft run --json` and `croft logs --runs` give it. */
  readonly runId: string;
  /** The `vars` of croft.json. */
  // biome-ignore lint/suspicious/noExplicitAny: as JSON.parse, the caller says what it is
  readonly vars: Readonly<Record<string, any>>;
}

/** One SELECT; $1, $2 stand for the parameters. The type argument is a table's name, or a row type. */
export type Query = <T extends string | object = Row>(
  sql: string,
  ...params: unknown[]
) => Promise<(T extends string ? RowOf<T> : T)[]>;

/** Streams an input's rows. A type argument replaces the generated row type. */
export interface Reader {
  <Name extends string>(input: Name): AsyncIterable<RowOf<Name>>;
  <T extends object>(input: string): AsyncIterable<T>;
}

export interface IngestContext extends Context {
  /** The saved cursor less the lookback, in the form the source sent it; undefined at first. */
  readonly since: string | number | bigint | undefined;
  /** Reads the ingest's own table. */
  readonly query: Query;
  /**
   * In an ingest that merges: commits the rows yielded so far. If the fetch then stops, the next run gets `state`,
   * a JSON value, as `resume`, with the same `since`.
   */
  checkpoint(state?: unknown): Promise<void>;
  /** The state of the last checkpoint of a fetch that stopped; otherwise undefined. */
  // biome-ignore lint/suspicious/noExplicitAny: as JSON.parse, the caller says what it is
  readonly resume: any;
}

interface InputContext extends Context {
  /** Every row of an input. */
  readonly rows: Reader;
  /** Reads the declared inputs. */
  readonly query: Query;
  /** The requests that `call` makes are always sent, and never saved: for asking whether a job is done. */
  fresh<T>(call: () => T): T;
}

/** What ctx.later() gives, for each() to return. */
export interface Later {
  readonly after: Duration;
}

export interface EachContext extends InputContext {
  /** Return this to leave the call's rows waiting. A run after that time calls each() with them again. */
  later(after: Duration): Later;
}

export interface TransformContext extends InputContext {
  /** The input's rows that an incremental transform has not processed yet; otherwise all of them. */
  readonly newRows: Reader;
  /** Says that every row taken from newRows() so far has given all of its output. */
  checkpoint(): Promise<void>;
}

export interface AssetOptions {
  description?: string;
  /** The columns that identify a row. */
  key?: string | readonly string[];
  /** Keeps every version of each row, in the table `NAME_history`. Needs a `key`. */
  history?: boolean;
  /** Checks that block a write: `croft docs checks`. */
  checks?: readonly string[];
  /** Checks that only report. */
  warnings?: readonly string[];
  columns?: Record<string, Pin>;
  /** The names that secret() may read, from .env or the environment. */
  secrets?: readonly string[];
  /** How long the code may go without progress. Default "10m". */
  timeout?: Duration;
  /** Requests sent, retries included: "20/s", "500/min". */
  rateLimit?: string;
  /** How often a schedule tries again after a failure that may pass. Default 2. */
  retries?: number;
  /** How long the table may go without a changed row before it is overdue. */
  maxAge?: Duration;
}

export interface IngestOptions extends AssetOptions {
  /** When it is fetched by itself, as cron or in words: "every 15 minutes", "weekdays at 9am". */
  schedule?: string;
  /** Lets a load remove most of the rows without asking. The old ones still go to the trash. */
  allowShrink?: boolean;
}

export interface FetchOptions extends IngestOptions {
  /** The field whose largest value is kept as the cursor. */
  incremental?: false | string | { field: string; unit?: "s" | "ms"; lookback?: Duration };
  /** Once in this time, everything is fetched and replaces the table: for the rows that a cursor cannot see. */
  reconcile?: Duration;
  write?: "replace" | "merge" | "append";
}

export type DatabaseIngest = FetchOptions & {
  /** "$NAME", a secret that holds a postgres:// or mysql:// URL; or the path of a SQLite file. */
  database: string;
  rows?: never;
  file?: never;
} & (
    | {
        /** A table or a view, as "orders" or "public.orders". Its primary key is the default `key`. */
        table: string;
        sql?: never;
      }
    | {
        /** One SELECT, in the database's own dialect. */
        sql: string;
        table?: never;
      }
  );

export interface CodeIngest extends FetchOptions {
  rows(context: IngestContext): RowSource;
  /** For a source that sends only the fields that changed: a field that a row lacks keeps its stored value. */
  missing?: "keep";
  file?: never;
}

export interface CsvOptions {
  delimiter?: string;
  header?: boolean;
  /** Non-empty records to leave out above the header. */
  skip?: number;
  /** Non-empty records to leave out at the end. */
  skipFooter?: number;
  /** Any name that iconv knows. Default UTF-8. */
  encoding?: string;
  decimal?: "." | ",";
  dayFirst?: boolean;
  /** Cells that stand for NULL, beside empty ones. */
  nulls?: readonly string[];
}

export interface FileIngest extends IngestOptions {
  /** A path, a glob, a URL or "s3://bucket/glob", or a list of them. */
  file: string | readonly string[];
  /** Default: from the file's ending. */
  format?: "csv" | "tsv" | "json" | "ndjson" | "parquet" | "text" | "xlsx";
  /** `header`, `skip`, `skipFooter` and `nulls` apply to a workbook too. */
  csv?: CsvOptions;
  /** Of a workbook. Default: the first visible one with data. */
  sheet?: string;
  /** Makes a column of each folder in a file's path that is named like year=2026. */
  partitions?: boolean;
  /** Cleans a row, or returns null to drop it. CSV cells are text, or null when empty. */
  // biome-ignore lint/suspicious/noExplicitAny: a file's fields are known only to the code that reads them
  map?(row: Record<string, any>): object | null | Promise<object | null>;
  /** Loads only new and changed files. */
  incremental?: boolean;
  write?: "replace" | "merge" | "append";
  /** For a source that sends only the fields that changed: a field that a row lacks keeps its stored value. */
  missing?: "keep";
  rows?: never;
}

export interface TransformOptions extends AssetOptions {
  /** May say what the transform does anyway: "merge" if it is incremental, and otherwise "replace". */
  write?: "replace" | "merge";
  /** Input rows that paid code may process in one run without asking. Default 1000. */
  confirmAbove?: number;
  /** Keeps responses this long, past the commit and for any row. */
  reuse?: Duration;
  /** The input columns that matter. A row comes again only when one changes, and the code sees only these and the key. */
  watch?: readonly string[];
  /** Dollars for a million input tokens, for a million output tokens, and for a request. */
  price?: { input?: number; output?: number; request?: number };
  /** The most that it may spend in each run (the default), day or month. */
  budget?: { requests?: number; tokens?: number; dollars?: number; per?: "run" | "day" | "month" };
}

export interface RowsTransform extends TransformOptions {
  /** The assets that it reads. */
  inputs: readonly string[];
  /** Processes each input row once, and merges the output by key. */
  incremental?: boolean;
  rows(context: TransformContext): RowSource;
  each?: never;
}

/** Among the results for a batch, an Error fails its row alone. */
export type EachResult = Output | Later | null;

export interface EachTransform<First extends string, Batch extends number | undefined> extends TransformOptions {
  /** The assets that it reads. each() is called for the new rows of the first. */
  inputs: readonly [First, ...string[]];
  incremental: true;
  /** Gives each() an array of up to so many rows; it returns one result for each, in order. */
  batch?: Batch;
  /** Calls in flight. Default 1. */
  concurrency?: number;
  /** Rows that may throw in one run before it stops. Default 0. */
  maxFailures?: number;
  /** Deletes an input row's output when the row is deleted. */
  prune?: boolean;
  /** Does a row again when its output is this old. */
  refresh?: Duration;
  /** A row whose output breaks a check of single rows fails alone, and the others commit. */
  skipInvalid?: boolean;
  each(
    row: NoInfer<Batch extends number ? RowOf<First>[] : RowOf<First>>,
    context: EachContext,
  ): EachResult | Promise<EachResult>;
  rows?: never;
}

export interface PublishOptions
  extends Pick<AssetOptions, "description" | "secrets" | "timeout" | "retries" | "maxAge"> {
  /** The asset whose table it copies. */
  input: string;
}

export interface FilePublish extends PublishOptions {
  /** A path, or "s3://bucket/key". Its ending picks the format: .csv, .ndjson, .parquet or .xlsx. */
  file: string;
  /** Leaves CSV text that a spreadsheet would run as a formula without its leading `'`. */
  raw?: boolean;
}

export interface DatabasePublish extends PublishOptions {
  /** "$NAME", a secret that holds a postgres:// or mysql:// URL; or the path of a SQLite file. */
  database: string;
  /** The table that croft makes there, as "daily_sales" or "reports.daily_sales". */
  table: string;
}

/** What an asset's file exports by default. */
export interface Definition {
  readonly kind: "ingest" | "transform" | "publish";
}

/** A table that is loaded from code, from files or from a database. */
export function ingest(options: CodeIngest | FileIngest | DatabaseIngest): Definition;

/** A table that code computes from other assets. */
export function transform<First extends string, Batch extends number | undefined = undefined>(
  options: RowsTransform | EachTransform<First, Batch>,
): Definition;

/** Keeps a copy of a table elsewhere. It makes no table itself. */
export function publish(options: FilePublish | DatabasePublish): Definition;

/** Ends the step with a problem in your own words. */
export function fail(code: string, message: string): never;
