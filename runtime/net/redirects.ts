// Follows redirects by hand. Bun's own way carries every header but Authorization and Cookie to any origin.
import { holdsSecret } from "../secrets.ts";

const MOST_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const BODY_HEADERS = ["content-type", "content-length", "content-encoding", "content-language", "content-location"];
const ORIGIN_HEADERS = ["authorization", "proxy-authorization", "cookie", "host"];

export interface RequestOptions extends BunFetchRequestInit {
  /** Further headers that are meant for one URL alone. It is asked for each hop. */
  headersFor?(url: string): Record<string, string>;
}

/** No asset declares a key that an SDK found in the environment, or a token that a login gave. */
const SECRET_NAME = /(apikey|(?<!idempotency)[-_]key|token|secret|password)$/;

const isSecretHeader = ([name, value]: [string, string]): boolean => SECRET_NAME.test(name) || holdsSecret(value);

const failure = (code: string, message: string) => Object.assign(new TypeError(message), { code });

/** Each character of a header is a byte, and a URL escapes bytes. */
export const urlInHeader = (text: string, base: string): URL | null =>
  URL.parse(
    text.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`),
    base,
  );

function nextUrl(from: URL, location: string): URL {
  const url = urlInHeader(location, from.href);
  if (!url || !/^https?:$/.test(url.protocol))
    throw failure("UnsupportedRedirectProtocol", "it redirects to something that is no http(s) URL");
  if (url.origin === from.origin && !url.username)
    Object.assign(url, { username: from.username, password: from.password });
  return url;
}

function dropCredentials(headers: Headers, origin: string): void {
  for (const [name, value] of [...headers]) {
    const secret = isSecretHeader([name, value]);
    if (secret) console.error(`the header ${name} holds a secret, so it does not follow the redirect to ${origin}`);
    if (secret || ORIGIN_HEADERS.includes(name)) headers.delete(name);
  }
}

async function follow(send: typeof fetch, url: URL, given: RequestOptions): Promise<Response> {
  const { headersFor, maxRedirects = MOST_REDIRECTS, ...rest } = given;
  const init = { ...rest, redirect: "manual" as const };
  const headers = new Headers(given.headers);
  for (let hops = 0; ; hops++) {
    const own = Object.entries(headersFor?.(url.href) ?? {});
    const response = await send(url.href, { ...init, headers: [...headers, ...own] });
    const { status } = response;
    const location = REDIRECTS.includes(status) && response.headers.get("location");
    if (!location) return hops ? Object.defineProperty(response, "redirected", { value: true }) : response;
    await response.body?.cancel();
    if (hops >= maxRedirects) throw failure("TooManyRedirects", `it redirects more than ${maxRedirects} times`);

    const { method } = init;
    if (status === 303 ? method !== "HEAD" : status < 303 && method === "POST") {
      Object.assign(init, { method: "GET", body: undefined });
      for (const name of BODY_HEADERS) headers.delete(name);
    }
    const next = nextUrl(url, location);
    if (next.origin !== url.origin) dropCredentials(headers, next.origin);
    url = next;
  }
}

/** As `send`, but a header stays with the origin or the URL that it is meant for. */
export function sendGuarded(send: typeof fetch, url: string, init: RequestOptions): Promise<Response> {
  const follows = (init.redirect ?? "follow") === "follow";
  const guarded = follows && (init.headersFor || [...new Headers(init.headers)].some(isSecretHeader));
  return guarded ? follow(send, new URL(url), init) : send(url, init);
}
