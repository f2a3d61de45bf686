// Parquet files that DuckDB would not write: one row group, with an uncompressed page for each value.

const [I32, I64, BINARY, LIST, STRUCT] = [5, 6, 8, 9, 12];
export const PHYSICAL = { INT64: 2, INT96: 3 };

const varint = (n) => (n < 0x80 ? [n] : [(n % 0x80) + 0x80, ...varint(Math.floor(n / 0x80))]);
const zigzag = (n) => varint(n < 0 ? -2 * n - 1 : 2 * n);

// Thrift's compact protocol. A value is its type and then its bytes.
const i32 = (n) => [I32, ...zigzag(n)];
const i64 = (n) => [I64, ...zigzag(n)];
const text = (value) => [BINARY, ...varint(Buffer.byteLength(value)), ...Buffer.from(value)];
const list = (items) => [LIST, items.length * 16 + items[0][0], ...items.flatMap((item) => item.slice(1))];
const struct = (fields) => [
  STRUCT,
  ...Object.entries(fields).flatMap(([id, [type, ...bytes]]) => [type, ...zigzag(Number(id)), ...bytes]),
  0,
];

export const int64 = (n) => Buffer.from(new BigInt64Array([BigInt(n)]).buffer);
export const int96 = (julianDay, nanos) =>
  Buffer.concat([int64(nanos), Buffer.from(new Int32Array([julianDay]).buffer)]);

function page(value, encoding, checksum) {
  const header = struct({
    1: i32(0),
    2: i32(value.length),
    3: i32(value.length),
    ...(checksum && { 4: i32(Bun.hash.crc32(value) | 0) }),
    5: struct({ 1: i32(1), 2: i32(encoding), 3: i32(3), 4: i32(3) }),
  });
  return [...header.slice(1), ...value];
}

/** Each column is {name, values, type?, encoding?, firstChecksum?}. `within` is the name of a struct that holds them all. */
export function parquetFile(columns, within) {
  const bytes = [...Buffer.from("PAR1")];
  const rows = columns[0].values.length;
  const chunks = columns.map(({ name, values, type = PHYSICAL.INT64, encoding = 0, firstChecksum = true }) => {
    const start = bytes.length;
    bytes.push(...values.flatMap((value, i) => page(value, encoding, firstChecksum || i > 0)));
    const size = i64(bytes.length - start);
    const path = list((within ? [within, name] : [name]).map(text));
    const metadata = { 1: i32(type), 2: list([i32(encoding)]), 3: path, 4: i32(0), 5: i64(rows), 6: size, 7: size };
    return struct({ 2: i64(start), 3: struct({ ...metadata, 9: i64(start) }) });
  });
  const group = (name, children) => struct({ 3: i32(0), 4: text(name), 5: i32(children) });
  const schema = [
    ...(within ? [group("schema", 1), group(within, columns.length)] : [group("schema", columns.length)]),
    ...columns.map(({ name, type = PHYSICAL.INT64 }) => struct({ 1: i32(type), 3: i32(0), 4: text(name) })),
  ];
  const rowGroup = struct({ 1: list(chunks), 2: i64(bytes.length), 3: i64(rows) });
  const footer = struct({ 1: i32(1), 2: list(schema), 3: i64(rows), 4: list([rowGroup]) }).slice(1);
  return Buffer.from([...bytes, ...footer, ...int64(footer.length).subarray(0, 4), ...Buffer.from("PAR1")]);
}
