// Undoes a download's Content-Encoding. Bun's own way takes a stream that was cut off for a whole one.

export const ENCODINGS = "gzip, br, zstd";

const DECODERS = new Map<string, `create${"Gunzip" | "Inflate" | "BrotliDecompress" | "ZstdDecompress"}`>([
  ["gzip", "createGunzip"],
  ["x-gzip", "createGunzip"],
  ["deflate", "createInflate"],
  ["br", "createBrotliDecompress"],
  ["zstd", "createZstdDecompress"],
]);
const CHUNK_BYTES = 256 << 10;

/** The body of a response that was fetched with `decompress: false`. */
export function decompressed({ headers, body }: Response): AsyncIterable<Uint8Array> | Uint8Array[] {
  const decoder = DECODERS.get(headers.get("content-encoding")?.toLowerCase() ?? "");
  if (!body || headers.get("content-length") === "0") return [];
  if (!decoder) return body;
  const { pipeline }: typeof import("node:stream") = require("node:stream");
  const zlib: typeof import("node:zlib") = require("node:zlib");
  // A failure reaches the reader, so the callback has nothing to do.
  return pipeline(body, zlib[decoder]({ chunkSize: CHUNK_BYTES }), () => {});
}
