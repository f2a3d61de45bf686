// Downloads a URL of an ingest's `file`, unless its server says that the file has not changed.
//
// A validator (an ETag, or a time) holds for the one URL that gave it. Croft keeps it under the file's label, which
// tells neither the secrets in that URL nor where it redirects. So where the label is not the whole truth, the stored
// text begins with a mark of the real URL: `@`, a short hash, and a space.
import { GrowingFile } from "../disk.ts";
import { progress } from "../protocol.ts";
import { holdsSecret } from "../secrets.ts";
import { decompressed, ENCODINGS } from "./compression.ts";
import { transmit } from "./gateway.ts";
import { parseUrl } from "./http.ts";
import { headOf, type Reply } from "./reply.ts";
import { DEFAULT_RETRIES, DEFAULT_TIMEOUT_MS, withRetries } from "./retry.ts";

export interface Validators {
  etag?: string;
  modified?: string;
}

const REFUSAL_BYTES = 64 << 10;

const MARK = /^@[0-9a-f]+ /;
const MARK_DIGITS = 10;

/** Last-Modified counts whole seconds, so it cannot vouch for a file that was written in the second it was sent. */
function settledTime(headers: Headers): string | null {
  const modified = headers.get("last-modified");
  return Date.parse(headers.get("date") ?? "") - Date.parse(modified ?? "") > 1000 ? modified : null;
}

function markOf(url: string, entry: URL): string {
  const labelled = url === entry.href && !entry.username && !entry.password && !holdsSecret(url);
  return labelled ? "" : `@${Bun.SHA256.hash(url, "hex").slice(0, MARK_DIGITS)} `;
}

function conditionFor(mark: string, { etag, modified }: Validators): Record<string, string> {
  const stored = etag ?? modified;
  if (!stored || (MARK.exec(stored)?.[0] ?? "") !== mark) return {};
  return { [etag ? "If-None-Match" : "If-Modified-Since"]: stored.slice(mark.length) };
}

async function saveBody(response: Response, path: string, onChunk: () => void): Promise<void> {
  const file = new GrowingFile(path, `save a download from ${new URL(response.url).host}`);
  try {
    file.requireRoom(Number(response.headers.get("content-length")) || 0);
    for await (const chunk of decompressed(response)) {
      file.append(chunk);
      onChunk();
    }
  } finally {
    file.close();
  }
}

/** As much of a refusal as a message could show. */
async function startOf(response: Response): Promise<Buffer> {
  let start = Buffer.alloc(0);
  for await (const chunk of decompressed(response)) {
    start = Buffer.concat([start, chunk]);
    if (start.length >= REFUSAL_BYTES) break;
  }
  return start;
}

/** One try, with no limit on time while bytes come. Only a 200 is the file. */
export async function tryDownload(
  url: string,
  path: string,
  headersFor: (url: string) => Record<string, string>,
): Promise<Reply> {
  const silence = new AbortController();
  let timer: Timer | undefined;
  const listen = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(new DOMException("", "TimeoutError")), DEFAULT_TIMEOUT_MS);
  };
  try {
    const response = await transmit(url, () => {
      listen();
      return { method: "GET", headersFor, decompress: false, signal: silence.signal };
    });
    if (response.status === 200)
      await saveBody(response, path, () => {
        listen();
        progress();
      });
    return { ...headOf(response), body: response.status >= 400 ? await startOf(response) : Buffer.alloc(0) };
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
}

/** Streams the URL into a file, and returns its validators; undefined if the `known` ones still hold. */
export async function download(url: string, path: string, known: Validators): Promise<Validators | undefined> {
  const entry = parseUrl(url);
  let mark = ""; // of the last hop
  let encodings = ENCODINGS;
  const headersFor = (hop: string) => {
    mark = markOf(hop, entry);
    return { "Accept-Encoding": encodings, ...conditionFor(mark, known) };
  };
  const accepts = (status: number) =>
    status === 200 || (status === 304 && Object.keys(conditionFor(mark, known)).length > 0);
  const policy = { method: "GET", url: entry.href, retries: DEFAULT_RETRIES, accepts };
  const { status, headers } = await withRetries(policy, () =>
    tryDownload(entry.href, path, headersFor).catch((error: NodeJS.ErrnoException) => {
      // Some servers put stray bytes after their gzip, every time.
      if (String(error.code).startsWith("Z_")) encodings = "identity";
      throw error;
    }),
  );
  const marked = (validator: string | null) => (validator ? mark + validator : undefined);
  return status === 304 ? undefined : { etag: marked(headers.get("etag")), modified: marked(settledTime(headers)) };
}
