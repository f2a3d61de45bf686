// A response that has been read whole, and what can be told from it.
import { isUtf8 } from "node:buffer";
import { LIMIT_RESPONSE_BYTES } from "../limits.ts";
import { isTransientStatus, Problem } from "../problem.ts";
import { progress } from "../protocol.ts";
import { failsInside } from "./events.ts";
import type { Tokens } from "./tokens.ts";
import { askedWaitMs } from "./waits.ts";

export interface Head {
  status: number;
  statusText: string;
  url: string;
  headers: Headers;
}

export interface Reply extends Head {
  body: Buffer;
  /** Those that the body reports, if they have been counted. */
  tokens?: Tokens;
}

export const headOf = ({ status, statusText, url, headers }: Head): Head => ({ status, statusText, url, headers });

export const isSuccess = (reply: Reply): boolean => reply.status >= 200 && reply.status < 300 && !failsInside(reply);

/** Whether the server blames the moment, and not the request. */
export function isTransientReply(head: Head): boolean {
  const { status, headers } = head;
  if (status >= 400 && headers.get("x-should-retry") === "true") return true;
  return isTransientStatus(status) || (status === 403 && askedWaitMs(head) !== undefined);
}

/**
 * For the charset that the headers name; for UTF-8 if they name none that exists. Some servers call all that they
 * send Latin-1 or ASCII, so JSON that is valid UTF-8 is taken for that.
 */
export function decoderFor({ headers, body }: Reply, fatal = false) {
  const type = headers.get("content-type") ?? "";
  try {
    const named = new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1] as Bun.Encoding, { fatal });
    if (!(named.encoding === "windows-1252" && /json/i.test(type) && isUtf8(body))) return named;
  } catch {
    // There is no such charset.
  }
  return new TextDecoder("utf-8", { fatal });
}

interface BodyLimit {
  bytes: number;
  hint: string;
}

const RESPONSE_LIMIT = { bytes: LIMIT_RESPONSE_BYTES, hint: "Ask for smaller pages, or load the URL with `file`." };

/** The body as it arrives, for a caller that keeps all of it. */
export async function* chunksOf(response: Response, { bytes, hint }: BodyLimit = RESPONSE_LIMIT) {
  const declared = Number(response.headers.get("content-length")) || 0;
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (Math.max(size, declared) > bytes) {
      const limit = bytes >= 2 ** 30 ? `${bytes / 2 ** 30} GiB` : `${bytes / 2 ** 20} MiB`;
      const message = `a response from ${new URL(response.url).host} is larger than ${limit}`;
      throw new Problem("LIMIT_EXCEEDED", message, { hint });
    }
    if (response.ok) progress();
    yield chunk as Uint8Array<ArrayBuffer>;
  }
}
