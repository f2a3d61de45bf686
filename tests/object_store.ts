// MinIO on loopback, with made-up keys.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, onEnd, Project, until } from "./harness.ts";
import { freePort } from "./servers.ts";

const FETCHED = join(CHECKOUT, ".deps/minio/bin/minio");

/** Null on a machine where `scripts/fetch minio` could get none. */
export const MINIO = existsSync(FETCHED) ? FETCHED : Bun.which("minio");

export const KEYS = { AWS_ACCESS_KEY_ID: "made-up-id", AWS_SECRET_ACCESS_KEY: "made/up+secret" };

/** A server with the bucket `shop`, until the test ends. `bucket` is Bun's client for it, and `env` is for croft. */
export async function objectStore() {
  const folder = new Project(null);
  folder.write("data/shop/.keep", "");
  const port = freePort();
  const addresses = ["--address", `127.0.0.1:${port}`, "--console-address", `127.0.0.1:${freePort()}`];
  const server = Bun.spawn(["setpriv", "--pdeathsig=KILL", MINIO, "server", "--quiet", ...addresses, "data"], {
    cwd: folder.root,
    env: {
      PATH: process.env.PATH,
      HOME: folder.root,
      MINIO_ROOT_USER: KEYS.AWS_ACCESS_KEY_ID,
      MINIO_ROOT_PASSWORD: KEYS.AWS_SECRET_ACCESS_KEY,
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
      MINIO_CALLHOME_ENABLE: "off",
    },
    stdout: "ignore",
    stderr: "ignore",
  });
  onEnd(async () => {
    server.kill("SIGKILL");
    await server.exited;
  });
  const endpoint = `http://127.0.0.1:${port}`;
  const bucket = new Bun.S3Client({
    endpoint,
    bucket: "shop",
    accessKeyId: KEYS.AWS_ACCESS_KEY_ID,
    secretAccessKey: KEYS.AWS_SECRET_ACCESS_KEY,
  });
  await until(() => server.exitCode !== null || bucket.list().catch(() => Bun.sleep(50)));
  return { bucket, port, env: { ...KEYS, AWS_ENDPOINT_URL: endpoint } };
}

export const dotEnv = (env) =>
  Object.entries(env)
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");
