// duckdb.ts LIBRARY DATABASE: runs the SQL on standard input in plain DuckDB, and prints the seconds from loading
// the library to closing the database. Starting Bun is no part of that time.
import { dlopen } from "bun:ffi";

const [library, path] = Bun.argv.slice(2);
const text = (value: string) => Buffer.from(`${value}\0`);
const sql = text(await Bun.stdin.text());

const start = performance.now();
const { symbols: api } = dlopen(library, {
  duckdb_open: { args: ["ptr", "ptr"], returns: "i32" },
  duckdb_connect: { args: ["u64", "ptr"], returns: "i32" },
  duckdb_query: { args: ["u64", "ptr", "ptr"], returns: "i32" },
  duckdb_result_error: { args: ["ptr"], returns: "cstring" },
  duckdb_destroy_result: { args: ["ptr"] },
  duckdb_disconnect: { args: ["ptr"] },
  duckdb_close: { args: ["ptr"] },
});
const database = new BigUint64Array(1);
const connection = new BigUint64Array(1);
// A duckdb_result is six words.
const result = new BigUint64Array(6);

if (api.duckdb_open(text(path), database) || api.duckdb_connect(database[0], connection))
  throw new Error(`cannot open ${path}`);
if (api.duckdb_query(connection[0], sql, result)) throw new Error(String(api.duckdb_result_error(result)));
api.duckdb_destroy_result(result);
api.duckdb_disconnect(connection);
api.duckdb_close(database);
console.log((performance.now() - start) / 1000);
