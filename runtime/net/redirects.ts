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

/** An SDK may have found its key in the environment, where no asset declared it. */
const isSecretHeader = ([name, value]: [string, string]): boolean => /api-?key$/.test(name) || holdsSecret(value);

export const hasSecretHeader = (headers: RequestInit["headers"]): boolean =>
  [...new Headers(headers)].some(isSecretHeader);

const failure = (code: string, message: string) => Object.assign(new TypeError(message), { code });

function nextUrl(from: URL, location: string): URL {
  // Headers come as Latin-1, and servers send UTF-8 here.
  const url = URL.parse(Buffer.from(location, "latin1").toString(), from.href);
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

    const method = init.method?.toUpperCase();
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
export function sendGuarded(send: typeof fetch, target: string | URL | Request, init?: RequestOptions) {
  const follows = init && (init.redirect ?? "follow") === "follow" && !(target instanceof Request);
  return follows && (init.headersFor || hasSecretHeader(init.headers))
    ? follow(send, new URL(target), init)
    : send(target as Request, init);
}
