// The one way out to the network: ctx.http, fetch and every SDK built on fetch come through here.
//
// Invariants:
// - No request leaves without passing the throttle, and each that does is counted.
// - In a transform, a successful response is read whole and saved before its caller sees any of it.
import { LIMIT_RESPONSE_BYTES } from "../limits.ts";
import { Problem } from "../problem.ts";
import { progress, send } from "../protocol.ts";
import { stopReason } from "../stop.ts";
import type { Work } from "./replay.ts";
import type { Reply } from "./responses.ts";
import { type Limits, Throttle } from "./throttle.ts";
import { countTokens } from "./tokens.ts";
import { causedBy, currentWork } from "./work.ts";

export interface Call {
  url: string;
  init: BunFetchRequestInit & { method: string; body?: string | Uint8Array };
  /** The row that asks; none in an ingest. */
  work?: Work;
  /** From when the request leaves to the end of its response. */
  timeoutMs?: number;
}

const nativeFetch = globalThis.fetch;
const inFlight = new Set<Promise<unknown>>();
let throttle: Throttle;
let beforeRefusal: (() => Promise<void>) | undefined;

/** A request that croft refuses does not throw until `wait` has settled. */
export function holdRefusals(wait: () => Promise<void>): void {
  beforeRefusal = wait;
}

/** Settles when no request of a transform is under way. */
export const requestsSettled = (): Promise<unknown> => Promise.allSettled(inFlight);

export const vacancy = (): Promise<void> | undefined => throttle.vacancy();

/** Sends a request when its turn has come. `init` is called at that moment, so a timeout may start in it. */
export async function transmit(
  target: string | URL | Request,
  init: () => BunFetchRequestInit | undefined,
  signal?: AbortSignal | null,
): Promise<Response> {
  await throttle.admit(signal);
  const coming = nativeFetch(target as Request, init());
  send({ type: "usage", requests: 1 });
  const response = await coming;
  throttle.observe(response);
  if (response.ok) progress();
  return response;
}

async function readBody(response: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (Math.max(size, Number(response.headers.get("content-length"))) > LIMIT_RESPONSE_BYTES) {
      const message = `a response from ${new URL(response.url).host} is larger than ${LIMIT_RESPONSE_BYTES >> 20} MiB`;
      throw new Problem("LIMIT_EXCEEDED", message, { hint: "Ask for smaller pages, or load the URL with `file`." });
    }
    chunks.push(chunk);
    if (response.ok) progress();
  }
  return Buffer.concat(chunks, size);
}

async function receive({ url, init, timeoutMs }: Call): Promise<Reply> {
  // Bun gives up after five silent minutes, in which a model may still be thinking; an SDK would then pay again.
  const options = { timeout: false, ...init };
  // When a connection that it had kept open breaks, Bun sends any request but a POST again, past the cap.
  if (throttle.limits.capped && init.method !== "POST") options.keepalive = false;
  const timed = () => (timeoutMs ? { ...options, signal: AbortSignal.timeout(timeoutMs) } : options);
  const response = await transmit(url, timed, init.signal);
  const { status, statusText, headers } = response;
  const body = await readBody(response);
  const tokens = countTokens(body);
  if (tokens.tokensIn || tokens.tokensOut) send({ type: "usage", ...tokens });
  return { status, statusText, url: response.url, headers, body };
}

/** Two requests are the same when their method, URL and body are, whatever boundary a form was given. */
function digest({ url, init }: Call): string {
  const { method, body = "", headers } = init;
  const hasher = new Bun.CryptoHasher("sha256").update(`${method} ${url}\n`);
  const type = typeof body === "string" ? "" : new Headers(headers).get("content-type");
  const boundary = /^multipart\/.*boundary="?([^";]+)/.exec(type ?? "")?.[1];
  return hasher.update(boundary ? Buffer.from(body).toString("latin1").replaceAll(boundary, "") : body).digest("hex");
}

/** Gives the saved reply to a request, or sends it. A status of any kind is a reply. */
export async function exchange(call: Call): Promise<Reply> {
  const coming = call.work ? call.work.answer(digest(call), () => receive(call)) : receive(call);
  if (call.work) inFlight.add(coming);
  try {
    return await coming;
  } catch (thrown) {
    if (call.work && thrown === stopReason()) {
      call.work.refused = true;
      await beforeRefusal?.();
    }
    throw thrown;
  } finally {
    inFlight.delete(coming);
  }
}

/** A request whose body is text or bytes, so that it can be hashed, and sent more than once. */
export async function settle(target: string | URL | Request, given: BunFetchRequestInit): Promise<Call> {
  if (!(target instanceof Request) && (typeof given.body === "string" || !given.body)) {
    const method = given.method?.toUpperCase() ?? "GET";
    return { url: new URL(target).href, init: { ...given, method, body: given.body ?? undefined } };
  }
  const request = new Request(target as Request, given);
  const { url, method, redirect, signal } = request;
  const headers = new Headers(request.headers);
  const body = await request.bytes();
  return { url, init: { ...given, method, headers, redirect, signal, body: body.length ? body : undefined } };
}

function toNative(reply: Reply, askedUrl: string): Response {
  const { status, statusText, url, headers, body } = reply;
  // Servers do answer 999, which the constructor refuses.
  const response = new Response(body.length ? body : null, { status: Math.min(status, 599), statusText, headers });
  const json = () =>
    Response.prototype.json.call(response).catch((error: Error) => Promise.reject(causedBy(reply, error)));
  return Object.defineProperties(response, {
    status: { value: status },
    url: { value: url },
    redirected: { value: url !== askedUrl },
    json: { value: json, writable: true },
  });
}

async function gatewayFetch(target: string | URL | Request, init?: BunFetchRequestInit): Promise<Response> {
  const request = target instanceof Request ? target : undefined;
  if (/^(data|blob|file):/i.test(request?.url ?? String(target))) return nativeFetch(target as Request, init);
  const work = currentWork();
  if (!work) return transmit(target, () => init, init?.signal ?? request?.signal);

  const call = await settle(target, init ?? {});
  call.init.signal?.throwIfAborted();
  return toNative(await exchange({ ...call, work }), call.url);
}

export function openGateway(limits: Limits): void {
  throttle = new Throttle(limits);
  globalThis.fetch = Object.assign(gatewayFetch, { preconnect: nativeFetch.preconnect });
}
