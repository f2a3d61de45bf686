// Asking a `croft serve`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { dataOf, failure, ReadError, type Request } from "./envelope.ts";

export interface Server {
  url: string;
  token: string | undefined;
  /** Of the project's own server. */
  pid?: number;
}

const LOOPBACK = /^https?:\/\/(localhost|127[.\d]+|\[::1\])(:|\/|$)/i;

/** The file outlives a server that was killed, and comes along when a project is copied. */
export function runningServer(root: string): Server | undefined {
  try {
    const { CROFT_ENV } = process.env;
    const folder = join(root, ".croft", CROFT_ENV ? `environments/${CROFT_ENV}` : "");
    const server = JSON.parse(readFileSync(join(folder, "serve.json"), "utf8"));
    process.kill(server.pid, 0);
    return server.root === root ? server : undefined;
  } catch {
    return undefined;
  }
}

async function post({ url, token, pid }: Server, { signal, ...body }: Request): Promise<[number, string]> {
  const response = await fetch(`${url.replace(/\/+$/, "")}/query`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
    redirect: "manual",
    signal,
    // Bun would hand the token to HTTP_PROXY, even for this machine.
    ...((pid || LOOPBACK.test(url)) && { proxy: false }),
  });
  return [response.status, await response.text()];
}

/** Whether the error says that no croft answered. */
export const isUnreachable = (error: unknown) => error instanceof ReadError && error.problem.details?.unreachable;

export async function askServer(server: Server, request: Request): Promise<unknown[]> {
  const unreachable = (what: string, cause?: unknown) => {
    const hint = "Check that `croft serve` is running, and that `url` is its address.";
    const error = failure("SERVE_UNAVAILABLE", `${server.url} ${what}`, hint, cause);
    error.problem.details = { unreachable: true };
    return error;
  };
  // A connection that was kept open may have been closed just as it was used. A query is safe to send twice.
  const [status, text] = await post(server, request)
    .catch(() => post(server, request))
    .catch((cause) => Promise.reject(unreachable("does not answer", cause)));
  const data = dataOf(text);
  if (!data) throw unreachable(`answered with status ${status}, and not as croft does`);
  return data.rows;
}
