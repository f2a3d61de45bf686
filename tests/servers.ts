// Debian's PostgreSQL and MariaDB on loopback, with TLS, and a proxy that can break the line to them.
import { Database } from "bun:sqlite";
import { chownSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

export const PASSWORD = "p@ss-0123";
const NOBODY = 65534;
const IS_ROOT = process.getuid() === 0;

/** Neither server is to run as root, or to outlive the tests. */
const UNPRIVILEGED = ["setpriv", ...(IS_ROOT ? [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"] : [])];

function execute(command, cwd, stdin = "") {
  const done = Bun.spawnSync(command, {
    cwd,
    stdin: Buffer.from(stdin),
    env: { PATH: process.env.PATH, PGPASSWORD: PASSWORD },
  });
  if (done.exitCode !== 0) throw new Error(`${command.join(" ")}\n${stdin.slice(0, 500)}\n${done.stderr}`);
  return done.stdout.toString().split("\n").slice(0, -1);
}

/**
 * A port that nothing else takes while this process lives, even when it is not listened on. It lies under those that the
 * kernel hands out, and other tests leave it alone because the one before it is held.
 */
export function freePort() {
  const listen = (port) => Bun.listen({ hostname: "127.0.0.1", port, exclusive: true, socket: { data() {} } });
  for (let claim = 20_000; ; claim += 2) {
    try {
      listen(claim).unref();
      listen(claim + 1).stop(true);
      return claim + 1;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}

class Server {
  databases = 0;

  constructor() {
    this.folder = mkdtempSync(join(tmpdir(), "croft-server-"));
    if (IS_ROOT) chownSync(this.folder, NOBODY, NOBODY);
    this.certificate = join(this.folder, "certificate.pem");
    const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"];
    this.tool("openssl", "req", "-x509", ...key, ...subject, "-out", this.certificate);
  }

  tool(...command) {
    execute([...UNPRIVILEGED, ...command], this.folder);
  }

  async start(...command) {
    const log = Bun.file(join(this.folder, "log"));
    this.process = Bun.spawn([...UNPRIVILEGED, "--pdeathsig=KILL", ...command], {
      cwd: this.folder,
      stdout: "ignore",
      stderr: log,
    });
    for (;;) {
      try {
        this.run("SELECT 1");
        return this;
      } catch {
        if (this.process.exitCode !== null) throw new Error(await log.text());
        await Bun.sleep(50);
      }
    }
  }

  /** A new, empty database: `run` gives a statement's lines, with | between values. */
  database() {
    const name = `d${++this.databases}`;
    this.run(`CREATE DATABASE ${name}`);
    const url = (port = this.port) =>
      `${this.scheme}://loader:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${name}`;
    return { server: this, option: '"$DB"', url, run: (sql) => this.run(sql, name) };
  }

  async stop() {
    this.process.kill(this.signal);
    await this.process.exited;
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export class Postgres extends Server {
  scheme = "postgres";
  signal = "SIGQUIT";
  bin = [...new Bun.Glob("/usr/lib/postgresql/*/bin/initdb").scanSync()].map(dirname).sort().at(-1);

  static async start() {
    const server = new Postgres();
    server.port = freePort();
    await Bun.write(join(server.folder, "password"), PASSWORD);
    const access = ["-U", "loader", "-A", "scram-sha-256", "--pwfile=password"];
    server.tool(`${server.bin}/initdb`, "-D", "data", ...access, "-E", "UTF8", "--no-locale", "--no-sync");
    const settings = { fsync: "off", ssl: "on", ssl_cert_file: server.certificate, ssl_key_file: "../key.pem" };
    const flags = Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
    return server.start(
      `${server.bin}/postgres`,
      "-D",
      "data",
      "-h",
      "127.0.0.1",
      "-p",
      `${server.port}`,
      "-k",
      "",
      ...flags,
    );
  }

  run(sql, database = "postgres") {
    const place = ["-h", "127.0.0.1", "-p", `${this.port}`, "-U", "loader", database];
    return execute(
      [`${this.bin}/psql`, ...place, "-XAtq", "-v", "ON_ERROR_STOP=1"],
      this.folder,
      `\\encoding UTF8\n${sql}`,
    );
  }
}

export class Mariadb extends Server {
  scheme = "mysql";
  signal = "SIGKILL";

  static async start() {
    const server = new Mariadb();
    server.port = freePort();
    const { folder, port } = server;
    const storage = [
      "--no-defaults",
      `--datadir=${folder}/data`,
      "--innodb-log-file-size=16M",
      "--innodb-flush-method=nosync",
    ];
    server.tool(
      "mariadb-install-db",
      ...storage,
      "--force",
      "--auth-root-authentication-method=normal",
      "--skip-test-db",
    );
    const network = ["--bind-address=127.0.0.1", `--port=${port}`, `--socket=${folder}/socket`, "--skip-name-resolve"];
    const tls = [`--ssl-cert=${server.certificate}`, `--ssl-key=${folder}/key.pem`];
    await server.start("/usr/sbin/mariadbd", ...storage, ...network, ...tls, "--character-set-server=utf8mb4");
    server.run(`CREATE USER loader IDENTIFIED BY '${PASSWORD}'; GRANT ALL ON *.* TO loader`);
    return server;
  }

  run(sql, database = "mysql") {
    const client = [
      "mariadb",
      "--no-defaults",
      "-S",
      `${this.folder}/socket`,
      "-uroot",
      "--default-character-set=utf8mb4",
    ];
    return execute([...client, "-Nr", database], this.folder, sql).map((line) => line.replaceAll("\t", "|"));
  }
}

/** The same for a file in the project. */
export function sqliteIn(project, file = "files/app.db") {
  mkdirSync(dirname(project.path(file)), { recursive: true });
  const run = (sql) => {
    using database = new Database(project.path(file), { create: true, safeIntegers: true });
    if (/^SELECT/.test(sql))
      return database
        .query(sql)
        .values()
        .map((row) => row.join("|"));
    database.run(sql);
    return [];
  };
  return { option: `"${file}"`, run };
}

/**
 * Passes bytes to a server and back. Once `limit` of them have gone one way, it cuts the line or, with `stall`, holds
 * it; `reached` then counts one more.
 */
export async function proxyTo(port) {
  const sockets = new Set();
  const proxy = { limit: Number.POSITIVE_INFINITY, stall: false, reached: 0, port: 0 };
  const pass = (from, to) => {
    let passed = 0;
    sockets.add(from);
    from
      .on("error", () => {})
      .on("close", () => {
        sockets.delete(from);
        to.end();
      });
    from.on("data", (bytes) => {
      const room = proxy.limit - passed;
      passed += bytes.length;
      if (room <= 0) return;
      to.write(bytes.subarray(0, Math.min(room, bytes.length)));
      if (room > bytes.length) return;
      proxy.reached++;
      if (!proxy.stall) from.destroy();
    });
  };
  const server = createServer((client) => {
    const upstream = connect(port, "127.0.0.1");
    pass(client, upstream);
    pass(upstream, client);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  proxy.port = server.address().port;
  proxy.isIdle = () => sockets.size === 0;
  proxy.close = () => {
    for (const socket of sockets) socket.destroy();
    server.close();
  };
  return proxy;
}
