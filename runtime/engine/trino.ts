// Trino's client protocol: POST the statement, and follow `nextUri` until there is none.
import querystring from "node:querystring";
import { setTimeout } from "node:timers/promises";
import { excerpt } from "../net/excerpt.ts";
import { askedWaitMs } from "../net/waits.ts";
import { adviceOnCertificate, Problem } from "../problem.ts";

export interface Cluster {
  name: string;
  url: string;
  token: string | null;
  catalog: string;
  schema: string;
  timezone: string;
}

/** Trino's word on a query that failed. */
export interface QueryFailure {
  queryId: string;
  name: string;
  kind: string;
  message: string;
  line: number;
  column: number;
}

/** Each number is a string of its digits, since a BIGINT or a DOUBLE comes as a bare one. */
export interface QueryResults {
  id: string;
  nextUri?: string;
  columns?: unknown[];
  data?: unknown[][];
  stats?: { queued?: boolean; processedRows?: string; completedSplits?: string; totalSplits?: string };
  error?: {
    message?: string;
    errorName?: string;
    errorType?: string;
    errorLocation?: { lineNumber: string; columnNumber: string };
  };
}

/** A cluster that is down is given up on soon. A query that is under way is worth more patience. */
const FIRST_PATIENCE_MS = 3_000;
const LATER_PATIENCE_MS = 30_000;
/** For the waits that a 429 asks for. */
const BUSY_PATIENCE_MS = 120_000;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1_000;
/** Trino answers each request within a second or so, even while the query runs. */
const REQUEST_TIMEOUT_MS = 30_000;
const CANCEL_TIMEOUT_MS = 5_000;

/** Response headers that add to a request header, or take from it, for the rest of the session. */
const SESSION_HEADERS = [
  { sent: "X-Trino-Session", add: "X-Trino-Set-Session", remove: "X-Trino-Clear-Session" },
  { sent: "X-Trino-Prepared-Statement", add: "X-Trino-Added-Prepare", remove: "X-Trino-Deallocated-Prepare" },
];

const keepDigits = (_: string, value: unknown, context?: { source?: string }) =>
  typeof value === "number" ? context?.source : value;

const isLoopback = (host: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);

export function failureOf({ id, error }: QueryResults): QueryFailure | undefined {
  if (!error) return undefined;
  return {
    queryId: id,
    name: error.errorName ?? "UNKNOWN",
    kind: error.errorType ?? "INTERNAL_ERROR",
    message: (error.message ?? "it gave no reason")
      .replace(/^line \d+:\d+: /, "")
      .replace(/\. Expecting: .{200,}/s, ""),
    line: Number(error.errorLocation?.lineNumber ?? 0),
    column: Number(error.errorLocation?.columnNumber ?? 0),
  };
}

export class Session {
  private readonly url: URL;
  private readonly authorization: string | undefined;
  private user: string | undefined;
  private readonly entries = SESSION_HEADERS.map(() => new Map<string, string>());

  constructor(private readonly cluster: Cluster) {
    const url = URL.parse(cluster.url);
    if (!url || !/^https?:$/.test(url.protocol))
      throw this.unavailable("has a `url` that is no http(s) URL", "Write it as https://USER:PASSWORD@HOST:PORT.");
    const [user, password] = [url.username, url.password].map((part) => querystring.unescape(part));
    url.username = url.password = "";
    this.url = url;
    const basic = password ? `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` : undefined;
    this.authorization = cluster.token ? `Bearer ${cluster.token}` : basic;
    // A token says who its bearer is, and another name would ask to impersonate someone.
    this.user = user || (cluster.token ? undefined : "croft");
    if (this.authorization && url.protocol === "http:" && !isLoopback(url.hostname))
      throw this.unavailable("would get its credentials without TLS", "Start its `url` with https://.");
  }

  /** Ends at the last page. Stopping sooner, or `signal`, cancels the query at the cluster. */
  async *pages(sql: string, source: string, signal: AbortSignal): AsyncGenerator<QueryResults> {
    let page = await this.submit(sql, source, signal);
    try {
      for (yield page; page.nextUri; yield page)
        page = await this.read(await this.send(page.nextUri, {}, LATER_PATIENCE_MS, signal));
    } finally {
      if (page.nextUri) await this.cancel(page.nextUri);
    }
  }

  /** Sending it twice does no harm: Trino starts a query only when its first `nextUri` is asked for. */
  private async submit(sql: string, source: string, signal: AbortSignal): Promise<QueryResults> {
    const { catalog, schema, timezone } = this.cluster;
    const headers: Record<string, string> = {
      "Content-Type": "text/plain; charset=utf-8",
      "X-Trino-Source": source,
      "X-Trino-Catalog": catalog,
      "X-Trino-Schema": schema,
      "X-Trino-Time-Zone": timezone,
      "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
    };
    for (const [index, { sent }] of SESSION_HEADERS.entries())
      if (this.entries[index].size) headers[sent] = [...this.entries[index].values()].join(",");
    const address = `${this.url.origin}${this.url.pathname.replace(/\/+$/, "")}/v1/statement`;
    const reply = await this.send(address, { method: "POST", headers, body: sql }, FIRST_PATIENCE_MS, signal);
    if (reply.response.status !== 401 || this.user) return this.read(reply);
    // The token is for a proxy, and the cluster behind it wants a name.
    this.user = "croft";
    return this.submit(sql, source, signal);
  }

  private async cancel(address: string): Promise<void> {
    const signal = AbortSignal.timeout(CANCEL_TIMEOUT_MS);
    await this.send(address, { method: "DELETE" }, FIRST_PATIENCE_MS, signal).catch(() => {});
  }

  /** Credentials go only to the address that they were given for. A `nextUri` needs none. */
  private async attempt(address: string, request: TrinoRequest, signal: AbortSignal): Promise<TrinoReply> {
    const own = new URL(address).origin === this.url.origin;
    const response = await fetch(address, {
      ...request,
      headers: {
        ...request.headers,
        ...(this.user && { "X-Trino-User": this.user }),
        ...(own && this.authorization && { Authorization: this.authorization }),
      },
      redirect: "manual",
      signal: AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]),
    });
    return { response, body: await response.text() };
  }

  private async send(
    address: string,
    request: TrinoRequest,
    patienceMs: number,
    signal: AbortSignal,
  ): Promise<TrinoReply> {
    const started = performance.now();
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      const outcome = await this.attempt(address, request, signal).catch((cause: Error) => cause);
      signal.throwIfAborted();
      const status = outcome instanceof Error ? undefined : outcome.response.status;
      if (!(outcome instanceof Error) && ![429, 502, 503, 504].includes(outcome.response.status)) return outcome;

      const distrust = adviceOnCertificate(outcome);
      const askedMs = outcome instanceof Error || status !== 429 ? 0 : (askedWaitMs(outcome.response) ?? 0);
      const waitMs = Math.max(pauseMs, askedMs);
      if (distrust || performance.now() - started + waitMs > (askedMs > 0 ? BUSY_PATIENCE_MS : patienceMs)) {
        const what = outcome instanceof Error ? `cannot be reached: ${outcome.message}` : `keeps answering ${status}`;
        throw this.unavailable(what, distrust, distrust ? {} : { transient: true, status, retryAfterMs: askedMs });
      }
      await setTimeout(waitMs, undefined, { signal });
    }
  }

  private read({ response, body }: TrinoReply): QueryResults {
    const { status, headers } = response;
    if (status !== 200) {
      const hint = [401, 403].includes(status)
        ? "Check the user and password in its `url`, or its `token`."
        : undefined;
      // A coordinator that has restarted no longer knows the query.
      const transient = status === 410 || status >= 500 || (status === 404 && !response.url.endsWith("/v1/statement"));
      throw this.unavailable(`answered ${status}${body ? `: ${excerpt(body)}` : ""}`, hint, { status, transient });
    }
    for (const [index, { add, remove }] of SESSION_HEADERS.entries()) {
      const list = (name: string) => headers.get(name)?.split(/, */) ?? [];
      for (const entry of list(add)) this.entries[index].set(entry.split("=")[0], entry);
      for (const name of list(remove)) this.entries[index].delete(name);
    }
    const page = parsePage(body);
    if (!page?.id) throw this.unavailable(`does not answer as Trino does: ${excerpt(body)}`);
    return page;
  }

  private unavailable(what: string, hint?: string, details?: Record<string, unknown>): Problem {
    const where = this.url ? ` at ${this.url.host}` : "";
    return new Problem("ENGINE_UNAVAILABLE", `the engine \`${this.cluster.name}\`${where} ${what}`, { hint, details });
  }
}

interface TrinoRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
}

interface TrinoReply {
  response: Response;
  body: string;
}

function parsePage(body: string): QueryResults | undefined {
  try {
    return JSON.parse(body, keepDigits);
  } catch {
    return undefined;
  }
}
