// The one way out to the network: ctx.http, fetch and every SDK built on fetch come through here.
//
// Invariants:
// - No request leaves without passing the throttle, and each that does is counted.
// - In a transform, a successful response is saved before its caller has the whole of it.
import { progress, send } from "../protocol.ts";
import { stopReason } from "../stop.ts";
import { expectTokens, reportCall } from "./calls.ts";
import { hasLastEvent } from "./events.ts";
import { isFresh } from "./fresh.ts";
import { PagingGuard } from "./paging.ts";
import { type RequestOptions, sendGuarded } from "./redirects.ts";
import type { Relay } from "./relay.ts";
import type { Work } from "./replay.ts";
import { chunksOf, headOf, type Reply } from "./reply.ts";
import { withRange } from "./responses.ts";
import { type Limits, Throttle } from "./throttle.ts";
import { countTokens } from "./tokens.ts";

/** Options whose body can be hashed, and sent more than once. */
type Settled = RequestOptions & { method: string; body?: string | Uint8Array };

export interface Call {
  url: string;
  /** The spelling of the URL by which saved responses know it, if that is another. */
  canonicalUrl?: string;
  init: Settled;
  /** The row that asks; none in an ingest. */
  work?: Work;
  /** From when the request leaves to the end of its response. */
  timeoutMs?: number;
  /** Statuses from 400 up that the code expects. */
  okStatus?: readonly number[];
  /** Takes the body as it arrives. */
  relay?: Relay;
}

export const nativeFetch = globalThis.fetch;
const inFlight = new Set<Promise<unknown>>();
let carrier: typeof fetch;
let throttle: Throttle;
let paging: PagingGuard | undefined;
let beforeRefusal: (() => Promise<void>) | undefined;

export function openGateway(limits: Limits, network: typeof fetch): void {
  carrier = network;
  throttle = new Throttle(limits);
  expectTokens(limits.tokenCap);
}

/** The guard hears of every request from now on. */
export function guardPaging(): PagingGuard {
  paging = new PagingGuard();
  return paging;
}

/** Tells the guard, if there is one, of a page that names itself as the next. */
export const noteSelfLink = (reply: Reply): void => paging?.linkedToItself(reply);

/** A request that croft refuses does not throw until `wait` has settled. */
export function holdRefusals(wait: () => Promise<void>): void {
  beforeRefusal = wait;
}

/** Settles when no request of a transform is under way. */
export const requestsSettled = (): Promise<unknown> => Promise.allSettled(inFlight);

export const mayHoldBack = (): boolean => throttle.mayHoldBack;

export const vacancy = (): Promise<void> | undefined => (throttle.mayHoldBack ? throttle.vacancy() : undefined);

/** Sends a request when its turn has come. `init` is called at that moment, so a timeout may start in it. */
export async function transmit(url: string, init: () => Settled, signal?: AbortSignal | null): Promise<Response> {
  await throttle.admit(url, signal);
  const options = init();
  paging?.requested(url, digest({ url, init: options }));
  const coming = sendGuarded(carrier, url, options);
  send({ type: "usage", requests: 1 });
  const response = await coming;
  throttle.observe(url, response);
  if (response.ok) progress();
  return response;
}

/** Lets a server tell another try of a POST from a new one. A key that the code has set stays. */
export function withIdempotencyKey(call: Call, key: string): Call {
  if (call.init.method !== "POST") return call;
  const headers = new Headers(call.init.headers);
  if (!headers.has("idempotency-key")) headers.set("Idempotency-Key", key);
  return { ...call, init: { ...call.init, headers } };
}

async function readBody(response: Response, relay?: Relay): Promise<Pick<Reply, "body" | "tokens">> {
  const chunks: Uint8Array[] = [];
  let failure: { thrown: unknown } | undefined;
  relay?.open(headOf(response));
  try {
    for await (const chunk of chunksOf(response)) {
      chunks.push(chunk);
      relay?.push(chunk);
    }
  } catch (thrown) {
    if (!relay?.abandoned) failure = { thrown };
  }
  relay?.received();
  // A stream that broke off is billed too.
  const body = Buffer.concat(chunks);
  const tokens = countTokens(body);
  if (tokens.tokensIn || tokens.tokensOut) send({ type: "usage", ...tokens });
  if (failure && !hasLastEvent(body)) throw failure.thrown;
  return { body, tokens };
}

async function receive({ url, init, timeoutMs, relay }: Call, leaves?: () => void): Promise<Reply> {
  // Bun gives up after five silent minutes, in which a model may still be thinking; an SDK would then pay again.
  const options = { timeout: false, ...init };
  // When a connection that it had kept open breaks, Bun sends any request but a POST again, past the cap.
  if (throttle.limits.capped && init.method !== "POST") options.keepalive = false;
  const timed = () => {
    leaves?.();
    return timeoutMs ? { ...options, signal: AbortSignal.timeout(timeoutMs) } : options;
  };
  const response = await transmit(url, timed, init.signal);
  return { ...headOf(response), ...(await readBody(response, response.ok ? relay : undefined)) };
}

/** Two requests are the same when their method, URL, range and body are, whatever boundary a form was given. */
function digest({ url, canonicalUrl = url, init }: Call): string {
  const { method, body = "" } = init;
  const headers = new Headers(init.headers);
  const type = typeof body === "string" ? "" : headers.get("content-type");
  const boundary = /^multipart\/.*boundary="?([^";]+)/.exec(type ?? "")?.[1];
  const hasher = new Bun.CryptoHasher("sha256").update(`${method} ${canonicalUrl}\n`);
  hasher.update(boundary ? Buffer.from(body).toString("latin1").replaceAll(boundary, "") : body);
  return withRange(hasher.digest("hex"), headers.get("range"));
}

/** Gives the saved reply to a request, or sends it. A status of any kind is a reply. */
export async function exchange(call: Call): Promise<Reply> {
  const { work, init, okStatus, relay } = call;
  if (!work) return receive(call);
  let sentAt: number | undefined;
  const keyed = (key: string) => receive(withIdempotencyKey(call, key), () => (sentAt = performance.now()));
  const question = { digest: digest(call), signal: init.signal, okStatus, relay, send: keyed };
  const coming = isFresh() ? work.poll(question) : work.answer(question);
  inFlight.add(coming);
  try {
    const reply = await coming;
    reportCall(work, init.method, call.url, reply, sentAt);
    return reply;
  } catch (thrown) {
    if (sentAt !== undefined) reportCall(work, init.method, call.url, undefined, sentAt);
    if (thrown === stopReason()) {
      work.refused = true;
      await beforeRefusal?.();
    }
    throw thrown;
  } finally {
    inFlight.delete(coming);
  }
}

/** Any of the forms that `fetch` takes, as a URL and a body of text or bytes. */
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
