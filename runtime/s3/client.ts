// Requests to an S3 bucket. They go through the gateway, and so have croft's retries, proxies and limits, which Bun's own
// client lacks. The only credentials are the asset's secrets: no profile, no metadata service.
import { createHmac } from "node:crypto";
import { tryDownload } from "../net/download.ts";
import { transmit } from "../net/gateway.ts";
import { chunksOf, headOf, type Reply } from "../net/reply.ts";
import { DEFAULT_RETRIES, DEFAULT_TIMEOUT_MS, withRetries } from "../net/retry.ts";
import { Problem } from "../problem.ts";
import { secret } from "../secrets.ts";

/** From src/run/objects.c. */
export interface Settings {
  endpoint?: string;
  region: string;
  hasToken: boolean;
}

interface S3Request {
  method: string;
  key: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  body?: Uint8Array | string;
  /** Where the answer's body goes, in place of the reply. */
  saveTo?: string;
  /** Statuses beside 200 that the caller expects. */
  okStatus?: number[];
}

/** The slowest upload that is waited for. */
const LEAST_BYTES_PER_MS = 50;

const REGION_ADVICE = "Set AWS_REGION to the bucket's region.";
const ADVICE: Record<string, string> = {
  InvalidAccessKeyId: "Check AWS_ACCESS_KEY_ID, and AWS_ENDPOINT_URL if the store is not Amazon's.",
  SignatureDoesNotMatch: "Check AWS_SECRET_ACCESS_KEY.",
  ExpiredToken: "Renew the temporary keys, and AWS_SESSION_TOKEN with them.",
  InvalidToken: "Check AWS_SESSION_TOKEN: it goes only with temporary keys.",
  RequestTimeTooSkewed: "Set this machine's clock.",
  NoSuchBucket: "Check the bucket's name. croft makes no bucket.",
  AccessDenied: "Allow these keys s3:ListBucket for a glob, s3:GetObject to load, or s3:PutObject to publish.",
  InvalidObjectState: "Restore the object from its archive, or leave it out of the glob.",
  PermanentRedirect: REGION_ADVICE,
  AuthorizationHeaderMalformed: REGION_ADVICE,
};

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** What stands inside each element of this name. S3's XML has no CDATA, and no element within its like. */
export const elements = (xml: string, name: string): string[] =>
  Array.from(xml.matchAll(new RegExp(`<${name}(?: [^>]*)?>(.*?)</${name}>`, "gs")), ([, inner]) => inner);

export const textOf = (xml: string, name: string): string | undefined =>
  elements(xml, name)[0]?.replace(/&(?:#(\w+)|(\w+));/g, (whole, code, word) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[word] ?? whole),
  );

const encode = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);

const sha256 = (data: Uint8Array | string) => Bun.SHA256.hash(data, "hex");

/** Signature Version 4. The URL's query is in its canonical form already. */
function sign({ method, headers, body = "" }: S3Request, url: URL, settings: Settings): Record<string, string> {
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const scope = [time.slice(0, 8), settings.region, "s3", "aws4_request"];
  const sent: Record<string, string> = { ...headers, "x-amz-date": time, "x-amz-content-sha256": sha256(body) };
  if (settings.hasToken) sent["x-amz-security-token"] = secret("AWS_SESSION_TOKEN").trim();

  const signed = Object.entries({ ...sent, host: url.host }).sort(([a], [b]) => (a < b ? -1 : 1));
  const names = signed.map(([name]) => name).join(";");
  const lines = signed.map(([name, value]) => `${name}:${value}\n`).join("");
  const canonical = [method, url.pathname, url.search.slice(1), lines, names, sent["x-amz-content-sha256"]];
  const statement = ["AWS4-HMAC-SHA256", time, scope.join("/"), sha256(canonical.join("\n"))].join("\n");
  const signature = [...scope, statement].reduce(
    (key, part) => createHmac("sha256", key).update(part).digest(),
    Buffer.from(`AWS4${secret("AWS_SECRET_ACCESS_KEY").trim()}`),
  );
  const credential = [secret("AWS_ACCESS_KEY_ID").trim(), ...scope].join("/");
  return {
    ...sent,
    authorization: `AWS4-HMAC-SHA256 Credential=${credential}, SignedHeaders=${names}, Signature=${signature.toString("hex")}`,
  };
}

export class Bucket {
  private readonly settings: Settings;

  constructor(
    readonly name: string,
    settings: Settings,
  ) {
    this.settings = { ...settings };
  }

  /** Amazon's certificate covers no bucket whose name has a dot. */
  private base(): string {
    const { endpoint, region } = this.settings;
    if (endpoint) return `${endpoint.replace(/\/+$/, "")}/${this.name}`;
    const host = `s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
    return /^[a-z0-9-]+$/.test(this.name) ? `https://${this.name}.${host}` : `https://${host}/${this.name}`;
  }

  private urlOf({ key, query = {} }: S3Request): URL {
    const parts = key.split("/");
    if (parts.includes(".") || parts.includes(".."))
      throw new Problem("FILE_UNREADABLE", `no URL can name s3://${this.name}/${key}, since . or .. is a part of it`, {
        hint: "Give the object another key.",
      });
    const pairs = Object.keys(query)
      .sort()
      .flatMap((name) => (query[name] === undefined ? [] : `${name}=${encode(query[name])}`));
    return new URL(`${this.base()}/${parts.map(encode).join("/")}${pairs.length ? "?" : ""}${pairs.join("&")}`);
  }

  private async exchange(request: S3Request): Promise<Reply> {
    const url = this.urlOf(request);
    const headers = () => ({ ...sign(request, url, this.settings), "accept-encoding": "identity" });
    const { method, body, saveTo } = request;
    if (saveTo) return tryDownload(url.href, saveTo, (hop) => (hop === url.href ? headers() : {}));
    const timeoutMs = Math.ceil(DEFAULT_TIMEOUT_MS + (body?.length ?? 0) / LEAST_BYTES_PER_MS);
    const response = await transmit(url.href, () => ({
      method,
      body,
      headers: headers(),
      redirect: "manual",
      signal: AbortSignal.timeout(timeoutMs),
    }));
    const chunks = method === "HEAD" ? [] : await Array.fromAsync(chunksOf(response));
    return { ...headOf(response), body: Buffer.concat(chunks) };
  }

  /** One try. A refusal that names the bucket's region is tried once more there. */
  private async attempt(request: S3Request): Promise<Reply> {
    const tried = this.settings.region;
    const reply = await this.exchange(request);
    const region = reply.headers.get("x-amz-bucket-region");
    if (reply.status < 300 || !region || region === tried || !/^[a-z0-9-]+$/.test(region)) return reply;
    this.settings.region = region;
    return this.exchange(request);
  }

  async send(request: S3Request): Promise<Reply> {
    let code: string | undefined;
    const policy = {
      method: request.method,
      url: `s3://${this.name}/${request.key}`,
      retries: DEFAULT_RETRIES,
      accepts: (status: number) => status === 200 || (request.okStatus?.includes(status) ?? false),
    };
    try {
      return await withRetries(policy, async () => {
        code = undefined;
        const reply = await this.attempt(request);
        const [error] = elements(reply.body.toString(), "Error");
        if (error === undefined) return reply;
        // A request that fails after its answer has begun still has the status 200. The rest of an error's body echoes the request.
        code = textOf(error, "Code");
        const said = Buffer.from(`${code}: ${textOf(error, "Message") ?? ""}`);
        return reply.status === 200 ? { ...reply, status: 500, statusText: "", body: said } : { ...reply, body: said };
      });
    } catch (thrown) {
      if (thrown instanceof Problem && thrown.code === "HTTP_ERROR") {
        const unanswered = thrown.fields.details?.status === undefined && !/certificate/i.test(thrown.message);
        thrown.fields.hint = unanswered
          ? "Check AWS_ENDPOINT_URL, AWS_REGION and the network, then run again."
          : (ADVICE[code ?? ""] ?? thrown.fields.hint);
      }
      throw thrown;
    }
  }
}
