// Lists, downloads and uploads objects, for src/run/objects.c.
import { Problem } from "../problem.ts";
import { progress, send } from "../protocol.ts";
import { Bucket, elements, type Settings, textOf } from "./client.ts";

interface ObjectPath {
  bucket: string;
  key: string;
}

/** With `glob`, the key is a prefix: of everything below it, or else only of what is in the same folder. */
interface Search extends ObjectPath {
  glob?: "deep" | "shallow";
}

interface Transfer extends ObjectPath {
  path: string;
  etag?: string;
}

interface ObjectsJob {
  kind: "objects";
  settings: Settings;
  list?: Search[];
  download?: Transfer[];
  upload?: Transfer;
}

const DOWNLOADS_AT_ONCE = 8;
const PART_BYTES = 16 << 20;
const MOST_PARTS = 10_000;

const CONTENT_TYPES: Record<string, string> = {
  csv: "text/csv; charset=utf-8",
  ndjson: "application/x-ndjson",
  jsonl: "application/x-ndjson",
};

function notS3(bucket: Bucket, lacking: string): Problem {
  return new Problem(
    "HTTP_ERROR",
    `the answer about s3://${bucket.name} is not that of an object store: it has no ${lacking}`,
    {
      hint: "Check AWS_ENDPOINT_URL: it is the address of the store's API, not of its web console.",
    },
  );
}

function required(value: string | null | undefined, bucket: Bucket, what: string): string {
  if (!value) throw notS3(bucket, what);
  return value;
}

const unquoted = (etag: string) => etag.replace(/^(W\/)?"|"$/g, "");

/** One object needs no right to list the bucket. */
async function look(bucket: Bucket, key: string): Promise<object[]> {
  const { status, headers } = await bucket.send({ method: "HEAD", key, okStatus: [404] });
  return status === 404 ? [] : [{ key, etag: unquoted(required(headers.get("etag"), bucket, "ETag")) }];
}

/** A listing that is not whole would make its missing objects look deleted, so anything odd is an error. */
async function* pages(bucket: Bucket, { key: prefix, glob }: Search): AsyncIterable<object[]> {
  const query = { "list-type": "2", "encoding-type": "url", prefix, delimiter: glob === "shallow" ? "/" : undefined };
  const tokens = new Set<string>();
  for (let token: string | undefined; ; tokens.add(token)) {
    const { body } = await bucket.send({ method: "GET", key: "", query: { ...query, "continuation-token": token } });
    const page = required(elements(body.toString(), "ListBucketResult")[0], bucket, "list of objects");
    const decode =
      textOf(page, "EncodingType") === "url" ? (key: string) => decodeURIComponent(key.replaceAll("+", " ")) : String;
    yield elements(page, "Contents").map((entry) => ({
      key: decode(required(textOf(entry, "Key"), bucket, "Key")),
      etag: unquoted(required(textOf(entry, "ETag"), bucket, "ETag")),
    }));
    if (textOf(page, "IsTruncated") !== "true") return;
    token = textOf(page, "NextContinuationToken");
    if (!token || tokens.has(token)) throw notS3(bucket, "way to the next page");
  }
}

/** The ETag is the listing's, so that what is loaded is the version that is remembered. */
async function download(bucket: Bucket, { key, path, etag }: Transfer): Promise<void> {
  const headers = { "if-match": `"${etag}"` };
  const { status } = await bucket.send({ method: "GET", key, headers, saveTo: path, okStatus: [404, 412] });
  if (status !== 200)
    throw new Problem(
      "FILE_UNREADABLE",
      `s3://${bucket.name}/${key} was replaced or deleted while it was being loaded`,
      {
        hint: "Run again.",
        details: { transient: true },
      },
    );
}

async function uploadParts(bucket: Bucket, key: string, uploadId: string, file: Blob): Promise<void> {
  const size = Math.max(PART_BYTES, Math.ceil(file.size / MOST_PARTS));
  const parts: string[] = [];
  for (let start = 0; start < file.size; start += size) {
    const partNumber = String(parts.length + 1);
    const body = await file.slice(start, start + size).bytes();
    const { headers } = await bucket.send({ method: "PUT", key, query: { partNumber, uploadId }, body });
    const etag = required(headers.get("etag"), bucket, "ETag");
    parts.push(`<Part><PartNumber>${partNumber}</PartNumber><ETag>${etag}</ETag></Part>`);
  }
  const body = `<CompleteMultipartUpload>${parts.join("")}</CompleteMultipartUpload>`;
  await bucket.send({ method: "POST", key, query: { uploadId }, body });
}

/** The store shows the new object only once it has all of it, and checks each body against its signed hash. */
async function upload(bucket: Bucket, { key, path }: Transfer): Promise<void> {
  const file = Bun.file(path);
  const ending = key.slice(key.lastIndexOf(".") + 1).toLowerCase();
  const headers = { "content-type": CONTENT_TYPES[ending] ?? Bun.file(`a.${ending}`).type };
  if (file.size <= PART_BYTES) {
    const reply = await bucket.send({ method: "PUT", key, headers, body: await file.bytes() });
    required(reply.headers.get("etag"), bucket, "ETag");
    return;
  }
  const { body } = await bucket.send({ method: "POST", key, headers, query: { uploads: "" } });
  const uploadId = required(textOf(body.toString(), "UploadId"), bucket, "UploadId");
  try {
    await uploadParts(bucket, key, uploadId, file);
  } catch (thrown) {
    await bucket.send({ method: "DELETE", key, query: { uploadId }, okStatus: [204] }).catch(() => {});
    throw thrown;
  }
}

export async function run(job: ObjectsJob): Promise<void> {
  const buckets = new Map<string, Bucket>();
  const bucketOf = ({ bucket: name }: ObjectPath): Bucket => {
    const bucket = buckets.get(name) ?? new Bucket(name, job.settings);
    buckets.set(name, bucket);
    return bucket;
  };
  for (const [search, place] of (job.list ?? []).entries()) {
    const found = place.glob ? pages(bucketOf(place), place) : [await look(bucketOf(place), place.key)];
    for await (const objects of found) send({ type: "objects", search, objects });
  }

  const waiting = (job.download ?? []).values();
  const downloadAll = async () => {
    for (const transfer of waiting) {
      await download(bucketOf(transfer), transfer);
      progress();
    }
  };
  await Promise.all(Array.from({ length: DOWNLOADS_AT_ONCE }, downloadAll));
  if (job.upload) await upload(bucketOf(job.upload), job.upload);
}
