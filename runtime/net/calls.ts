// Tells croft of each request of a transform, for `croft logs --calls`, and sees that a cap in tokens can bite.
import { NO_PLACE, Problem } from "../problem.ts";
import { send } from "../protocol.ts";
import { stop } from "../stop.ts";
import { shownUrl } from "./excerpt.ts";
import type { Work } from "./replay.ts";
import { isSuccess, type Reply } from "./reply.ts";
import { countTokens, isChatStream } from "./tokens.ts";

/** Given when the step has a cap that rests on tokens. */
export interface TokenCap {
  /** The option or flag that sets it. */
  name: string;
  /** Responses of earlier steps have reported tokens. */
  everCounted: boolean;
}

/** Code may ask a model for only some of its rows. */
const MOST_UNCOUNTED_ROWS = 10;

const CREDENTIAL = /([?&][^=&]*(?:key|token|secret|password|sig|signature|credential|auth)=)[^&]*/gi;

let cap: TokenCap | undefined;
let counted = false;
let uncountedRows = 0;
let answeredUrl: string | undefined;
/** A model has answered there with no usage, whatever the step's other requests report. */
let uncountedUrl: string | undefined;

export function expectTokens(given: TokenCap | undefined): void {
  cap = given;
}

export const tokenCap = (): TokenCap | undefined => cap;

/** Whether any request of this step has succeeded. */
export const hasAnswered = (): boolean => answeredUrl !== undefined;

/** `reply` is undefined when none came. */
export function reportCall(work: Work, method: string, url: string, reply: Reply | undefined, sentAt?: number): void {
  const tokens = reply && (reply.tokens ?? countTokens(reply.body));
  const shown = shownUrl(url.replace(CREDENTIAL, "$1…"));
  const replayed = sentAt === undefined;
  counted ||= Boolean(tokens?.tokensIn || tokens?.tokensOut);
  if (reply && isSuccess(reply)) {
    work.answered = work.answered === "POST" ? "POST" : method;
    answeredUrl = shown;
    if (cap && !tokens?.tokensIn && !tokens?.tokensOut && isChatStream(reply.body)) uncountedUrl = shown;
  }
  send({
    type: "call",
    input: work.input,
    keys: work.keys,
    method,
    url: shown,
    status: reply?.status ?? null,
    durationMs: replayed ? 0 : Math.round(performance.now() - sentAt),
    tokens: { input: tokens?.tokensIn ?? 0, output: tokens?.tokensOut ?? 0 },
    replayed,
  });
}

function refuseUncounted({ name }: TokenCap): Problem {
  const message = `${name} rests on tokens, but the answer from ${uncountedUrl ?? answeredUrl} reports none`;
  const hint =
    uncountedUrl && "Add `stream_options: { include_usage: true }` to the request, or cap `requests` instead.";
  return stop(new Problem("USAGE_NOT_REPORTED", message, { hint, ...NO_PLACE }));
}

/** The code has had all the answers for a row. Stops the step if it seems that none will ever report tokens. */
export function checkCounted({ answered }: Work): void {
  const posted = answered === "POST";
  if (cap && uncountedUrl) refuseUncounted(cap);
  if (!cap || counted || !answered || (cap.everCounted && !posted)) return;
  if (++uncountedRows >= MOST_UNCOUNTED_ROWS || (posted && !cap.everCounted)) refuseUncounted(cap);
}

/** The code has ended well. */
export function checkAnyCounted(): void {
  if (cap && !cap.everCounted && !counted && uncountedRows > 0) throw refuseUncounted(cap);
}
