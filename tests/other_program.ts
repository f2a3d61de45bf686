// Plain DuckDB in a process of its own, as a BI tool or a shell would use the warehouse.
import { CString, dlopen, FFIType, ptr, read } from "bun:ffi";
import { dirname, join } from "node:path";

/** Opens the project's database, runs `sql`, and keeps the file open until `close()`. A writer waits its turn. */
export async function openElsewhere(project, access, sql = "SELECT 1", library = undefined) {
  const { CROFT, onEnd } = await import("./harness.ts");
  library ??= join(dirname(CROFT), "../lib/croft/libduckdb.so");
  const child = Bun.spawn([process.execPath, import.meta.path, library, project.path("warehouse.duckdb"), access], {
    stdin: "pipe",
    stdout: "pipe",
  });
  const answers = child.stdout.getReader();
  const program = {
    pid: child.pid,
    async run(statement) {
      child.stdin.write(`${statement.replaceAll("\n", " ")}\n`);
      child.stdin.flush();
      const answer = new TextDecoder().decode((await answers.read()).value);
      if (answer !== "ok\n") throw new Error(`${statement}: ${answer}`);
    },
    async close() {
      child.stdin.end();
      await child.exited;
    },
  };
  onEnd(() => child.kill("SIGKILL"));
  await program.run(sql);
  return program;
}

export async function changeElsewhere(project, sql) {
  await (await openElsewhere(project, "read_write", sql)).close();
}

async function serve(library, path, access) {
  const { pointer, u64, i32 } = FFIType;
  const duckdb = dlopen(library, {
    duckdb_create_config: { args: [pointer], returns: i32 },
    duckdb_set_config: { args: [u64, pointer, pointer], returns: i32 },
    duckdb_open_ext: { args: [pointer, pointer, u64, pointer], returns: i32 },
    duckdb_connect: { args: [u64, pointer], returns: i32 },
    duckdb_query: { args: [u64, pointer, pointer], returns: i32 },
    duckdb_result_error: { args: [pointer], returns: FFIType.cstring },
    duckdb_disconnect: { args: [pointer] },
    duckdb_close: { args: [pointer] },
  }).symbols;
  const text = (value) => Buffer.from(`${value}\0`);
  const [config, database, connection, error] = [0, 1, 2, 3].map(() => new BigUint64Array(1));
  const handle = (slot) => read.u64(ptr(slot));
  duckdb.duckdb_create_config(config);
  duckdb.duckdb_set_config(handle(config), text("access_mode"), text(access));
  while (duckdb.duckdb_open_ext(text(path), database, handle(config), error)) {
    const reason = String(new CString(read.ptr(ptr(error))));
    if (access !== "read_write" || !reason.includes("Conflicting lock")) throw new Error(reason);
    await Bun.sleep(5);
  }
  duckdb.duckdb_connect(handle(database), connection);
  for await (const line of console) {
    if (!line) continue;
    const result = new BigUint64Array(16);
    const failed = duckdb.duckdb_query(handle(connection), text(line), result);
    process.stdout.write(failed ? `${duckdb.duckdb_result_error(result)}\n` : "ok\n");
  }
  duckdb.duckdb_disconnect(connection);
  duckdb.duckdb_close(database);
}

if (import.meta.main) await serve(...process.argv.slice(2));
