// CSV as people save it. tests/unit/readers.c and tests/unit/values.c have the longer tables of layouts and formats.
import { expect, test } from "bun:test";
import { Project, useHarness } from "./harness.ts";
import { column, expectFiles, unreadable } from "./tables.ts";

useHarness();

const CLEAN = {
  columns: "id BIGINT, shop VARCHAR, day DATE, amount DOUBLE",
  rows: [
    ["1", "Nord", "2026-01-25", "1250.5"],
    ["2", "Süd", "2026-02-03", "-7.25"],
  ],
};
const PLAIN = "id,shop,day,amount\n1,Nord,2026-01-25,1250.50\n2,Süd,2026-02-03,-7.25\n";

test("however a table is saved, it loads the same", () =>
  expectFiles(new Project(), "csv", {
    plain: { file: PLAIN, ...CLEAN },
    excel: { file: `\ufeffsep=;\r\n${PLAIN.replaceAll(",", ";").replaceAll("\n", ";\r\n")};;;;\r\n`, ...CLEAN },
    german: { file: "id;shop;day;amount\r1;Nord;25.01.2026;1.250,50 €\r\r2;Süd;03.02.2026;7,25- €", ...CLEAN },
    american: {
      file: 'id, shop, day, amount\n1, Nord, 1/25/2026, "$1,250.50"\n2, "Süd", 2/3/2026, ($7.25)\n',
      ...CLEAN,
    },
    piped: { file: "id|shop|day|amount\n1|Nord|25 Jan 2026|1 250,5\n2|Süd|February 3, 2026|−7,25\n", ...CLEAN },
    tabbed: { file: Bun.gzipSync(PLAIN.replaceAll(",", "\t")), ending: "TSV.gz", ...CLEAN },
    members: {
      file: Buffer.concat([Bun.gzipSync(PLAIN.slice(0, 30)), Bun.gzipSync(PLAIN.slice(30)), Buffer.alloc(9)]),
      ...CLEAN,
    },
    latin: { file: Buffer.from(PLAIN, "latin1"), options: 'csv: { encoding: "windows-1252" }', ...CLEAN },
    wide: { file: Buffer.from(`\ufeff${PLAIN}`, "utf16le"), options: 'csv: { encoding: "utf-16" }', ...CLEAN },
    trimmed: {
      file: `a,b,c,d,e\n\n${PLAIN}\nTotal,,,1243.25\nPrinted, with, many, more, commas\n`,
      options: "csv: { skip: 1, skipFooter: 2 }",
      ...CLEAN,
    },
    titled: {
      file: `Sales report\nAccount:,12-345\n\n${PLAIN}`,
      codes: ["TITLE_LINES_SKIPPED"],
      says: ["2 lines", "Sales report", "Account:,12-345"],
      ...CLEAN,
    },
    hungarian: { file: "id;shop;day;amount\n1;Nord;2026. 01. 25.;00001250,50\n2;Süd;2026年2月3日;–7,25\n", ...CLEAN },
    summary: { file: `Account,Balance\n12345,9.50\n\n${PLAIN}`, codes: ["TITLE_LINES_SKIPPED"], ...CLEAN },
    prose: { file: `Sales by shop, day, and amount, March, 2026\n${PLAIN}`, codes: ["TITLE_LINES_SKIPPED"], ...CLEAN },
    mapped: {
      file: "id;shop;day;amount\n1;nord;25.01.2026;1.250,50\nTotal;;;x\n2;süd;03.02.2026;-7,25\n",
      options:
        "map: (r) => r.day === null ? null : { ...r, id: r.id.trim(), shop: r.shop[0].toUpperCase() + r.shop.slice(1) }",
      ...CLEAN,
    },
  }));

test("cells keep what they say", () =>
  expectFiles(new Project(), "csv", {
    quoted: {
      file: 'a,b\n" x, ""y""\r\nz ",5" disk\n"",="007"\nshort,x\nshorter\n',
      rows: [
        [' x, "y"\r\nz ', '5" disk'],
        [null, "007"],
        ["short", "x"],
        ["shorter", null],
      ],
    },
    escaped: {
      file: 'a,b\n"say \\"hi\\", \\\\ twice","C:\\"\n"Big" or "Small","5\\""\n',
      rows: [
        ['say "hi", \\ twice', "C:\\"],
        ['"Big" or "Small"', '5"'],
      ],
    },
    like_numbers: { file: "ip,well\n192.168.100.200,12E3\n", rows: [["192.168.100.200", "12E3"]] },
    colons: {
      file: "Name:,Age:\nAnn,?\nBob,3\n",
      codes: ["SUSPECT_ROW", "MIXED_TYPES"],
      columns: "Name VARCHAR, Age VARCHAR",
    },
    named_rows: {
      file: ",score\nAnn,absent\nBob,3\n",
      codes: ["SUSPECT_ROW", "MIXED_TYPES"],
      columns: "column_1 VARCHAR, score VARCHAR",
    },
    one_column: { file: "n\n1,5\n", options: 'csv: { decimal: "," }', rows: column("1.5") },
    codes: {
      file: "zip,phone,hex,card\n10001,+4930123456,0x10,12345678901234567890123\n02134,+4940123456,1_000,1\n",
      columns: "zip VARCHAR, phone VARCHAR, hex VARCHAR, card HUGEINT",
    },
    missing: { file: "n\n1\nN/A\n", options: 'csv: { nulls: ["N/A"] }', columns: "n BIGINT", rows: column("1", null) },
    bare: {
      file: "1,x\n2,y,z\n",
      options: "csv: { header: false }",
      columns: "column_1 BIGINT, column_2 VARCHAR, column_3 VARCHAR",
    },
    names: {
      file: "Amount ($),id,,ID,_file,名前\n1,2,3,4,5,6\n",
      columns: "Amount BIGINT, id BIGINT, column_3 BIGINT, ID_2 BIGINT, _file_2 BIGINT, 名前 BIGINT",
      codes: ["COLUMN_NAME_COLLISION", "COLUMN_NAME_COLLISION"],
    },
    long: { file: `a,b\n"${"x\n".repeat(1_500_000)}",1\n`, columns: "a VARCHAR, b BIGINT" },
    pinned: {
      file: 'ok,tags,at,cents\nyes,"[""a""]",25.01.2026 10:30,"1,250.50"\n',
      options: `columns: { ok: "bool", tags: "text[]", at: { type: "TIMESTAMP", format: "%d.%m.%Y %H:%M" }, cents: "numeric(9, 2)" }`,
      columns: "ok BOOLEAN, tags VARCHAR[], at TIMESTAMP, cents DECIMAL(9,2)",
      rows: [["true", "[a]", "2026-01-25 10:30:00", "1250.50"]],
    },
  }));

test("what is ambiguous loads with a warning that names it", () =>
  expectFiles(new Project(), "csv", {
    date_order: {
      file: "d\n01/02/2024\n",
      codes: ["AMBIGUOUS_FORMAT"],
      says: ["month first", "dayFirst: true"],
      line: 2,
    },
    date_given: { file: "d\n01/02/2024\n", options: "csv: { dayFirst: true }", rows: column("2024-02-01") },
    mark: { file: "a;n\nx;1.613\n", codes: ["AMBIGUOUS_FORMAT"], says: ['decimal: "."'], rows: [["x", "1613"]] },
    mark_given: { file: "a;n\nx;1.613\n", options: 'csv: { decimal: "." }', rows: [["x", "1.613"]] },
    order_wrong: {
      file: "d\n25/01/2024\n",
      options: "csv: { dayFirst: false }",
      codes: ["MIXED_TYPES"],
      says: ["csv.dayFirst"],
    },
    mark_wrong: {
      file: "a;n\nx;1.5\n",
      options: 'csv: { decimal: "," }',
      codes: ["MIXED_TYPES"],
      says: ["csv.decimal"],
    },
    both_orders: { file: "d\n25/01/2024\n01/26/2024\n", codes: ["MIXED_TYPES"], line: 3, columns: "d VARCHAR" },
    sections: { file: "s\n1.1\n1.10\n", options: 'key: "s"', codes: ["AMBIGUOUS_FORMAT"], rows: column("1.1", "1.10") },
    depths: { file: "m\n1.0\n1.25\n", options: 'key: "m"', columns: "m DOUBLE" },
    year_first: { file: "d\n31.01.24\n", codes: ["AMBIGUOUS_FORMAT"], says: ["%y.%m.%d"] },
    serial: { file: "paid_date\n45322\n", codes: ["AMBIGUOUS_FORMAT"], says: ["serial number"] },
    packed: { file: "Datum\n20260131\n", codes: ["AMBIGUOUS_FORMAT"], says: ["%Y%m%d"] },
    inches: { file: 'a\tb\n"Wide\t1\nthin\t2\n5"\t3\n', codes: ["SUSPECT_ROW"], says: ["stray quotes"], line: 2 },
    counted: { file: "id,shop,n\n1,Nord,1\nTotal of 1,all,1\n", codes: ["SUSPECT_ROW", "MIXED_TYPES"], line: 3 },
    noted: { file: "shop,n\nNord,1\nSource: the tills\n", codes: ["SUSPECT_ROW"], says: ["a note"] },
    footer: { file: "a,b,n\nx,y,1\n\nMy report\nBy us\nAcme\n", codes: ["SUSPECT_ROW"], says: ["skipFooter: 3"] },
    currencies: { file: "p\n$5\n€6\n", codes: ["MIXED_TYPES"], says: ["another currency"], rows: column("$5", "€6") },
    odd: { file: "n\n1\n2\nn/a\n3\n", codes: ["MIXED_TYPES"], says: ['"n/a"', "csv.nulls"], line: 4 },
    total: { file: "shop,n\nNord,1\nSüd,2\nTotal,3\n\n", codes: ["SUSPECT_ROW"], says: ["skipFooter: 1"], line: 4 },
    units: { file: "shop,mass\n,kg\nNord,1\nSüd,2\n", codes: ["SUSPECT_ROW", "MIXED_TYPES"], line: 2 },
    wrapped: { file: '"a,b"\n"1,x"\n', codes: ["AMBIGUOUS_FORMAT"], says: ["whole line is in quotes"] },
    carets: { file: "a^b\n1^x\n", codes: ["AMBIGUOUS_FORMAT"], says: ['delimiter: "^"'] },
    as_text: { file: "a\tb\r\n1\tx\r\n", ending: "txt", codes: ["AMBIGUOUS_FORMAT"], says: ['format: "tsv"'] },
    total_mapped: { file: "shop,n\nNord,1\nTotal,1\n", options: "map: (r) => r", codes: ["SUSPECT_ROW"], line: 3 },
    empty: { file: "", codes: ["FILE_UNREADABLE"], says: ["is empty"] },
  }));

test("a total is known by its sum, and a sum by chance is not one", () => {
  const total = (file, line) => ({ file, codes: ["SUSPECT_ROW"], says: ["the sum of the rows above"], line });
  return expectFiles(new Project(), "csv", {
    gap: total("fund,units,worth\nA,3,120.50\nB,4,80.25\nPortfolio,,200.75\n", 4),
    filled: total("region,n\nNorth,100\nSouth,200\nEast,300\nAll,600\n", 5),
    comma: total("Konto;Betrag\nMiete;-1.200,50\nLohn;3.100\nZins;0,75\nSaldo;1.900,25\n", 5),
    average: total("item,price,paid\na,$2,$14.20\nb,$4,$9.15\nEverything,$3,$23.35\n", 4),
    rounded: total("land,people\na,41200\nb,37411\nc,5307\nWorld,83919\n", 5),
    hinted: total("holding,worth\nA,100\nB,200\nPortfolio value,300\n", 4),
    signs: total("what,amount\npay,1000\nrent,-600\nfood,-150\nLeft,250\n", 5),
    undated: total("day,what,amount\n2026-01-01,pay,1000\n2026-01-02,rent,-600\n2026-01-03,food,-100\n,Left,300\n", 5),
    multiples: { file: "id,amount\n1,9.99\n2,19.98\n3,29.97\n" },
    dated: { file: "day,amount\n2026-01-01,12.5\n2026-01-02,25\n2026-01-03,37.5\n" },
    counts: { file: "size,n\nS,1\nM,2\nL,2\nXL,5\n" },
    hint_alone: { file: "plan,price\nbasic,10\nplus,20\nall,35\n" },
    tens: { file: "id,name,n,m\n1,a,10,100\n2,b,20,200\n3,c,30,300\n" },
    small: { file: "id,n\n1,1\n2,1\n3,2\n4,4\n" },
    repeated: { file: "day,paid\nMo,0\nTu,12.75\nWe,12.75\n" },
    unrelated: { file: "fund,units,worth\nA,3,120.50\nB,4,80.25\nC,,200.57\n" },
  });
});

test("stray quotes that take in a row are reported, and text of several lines is not", () => {
  const swallowed = (file) => ({ file, codes: ["SUSPECT_ROW"], says: ["stray quotes"], line: 2 });
  return expectFiles(new Project(), "csv", {
    tabs: swallowed('who\tsaid\nAda\t"well\nBob\tquite"\nCy\tno\n'),
    commas: swallowed('id,said\n1,"well\n2,quite"\n3,no\n'),
    other_column: swallowed('a\tb\tc\n"p\tq\tr\ns\tt"\tu\nv\tw\tx\n'),
    short_row: swallowed('a\tb\tc\np\tq\t"r\ns\tt\nv\tw\tx"\n'),
    lone_value: swallowed('id\ttext\n1\t"a\n2\n3\tc"\n'),
    wide_row: swallowed('id\ttext\n1\t"a\n2\tb\tb\n3\tc"\n'),
    header: { ...swallowed('id\t"text\n1\ta"\n2\tb\n'), says: ["as the header", "stray quotes"], line: 1 },
    long_name: { file: 'id\t"unit\nprice"\tn\n1\t2\t3\n' },
    address: { file: 'id,address\n1,"1 Main St\nSalem,OR"\n' },
    verse: { file: 'id\ttext\n1\t"one\ntwo"\n' },
  });
});

test("keys with a fraction are whole numbers, or are kept apart from load to load", async () => {
  const project = new Project();
  const keyed = (keys, more) => ({ file: `k\n${keys.split(" ").join("\n")}\n`, options: 'key: "k"', ...more });
  const clash = (key) => ({ codes: ["AMBIGUOUS_FORMAT"], says: [`"${key}"`, "--rebuild"] });
  await expectFiles(project, "csv", {
    ids: keyed("1.0 2.0", { columns: "k BIGINT", rows: column("1", "2") }),
    edited: keyed("1.0 2 3.00", { columns: "k BIGINT", rows: column("1", "2", "3") }),
    two_ways: keyed("1.0 2 1", { columns: "k VARCHAR", codes: ["AMBIGUOUS_FORMAT"] }),
    rounded: keyed("1.23457E+15", { columns: "k DOUBLE" }),
    padded_later: keyed("1.1"),
    padded_first: keyed("1.10"),
    prices: keyed("1.10 1.25"),
  });
  await expectFiles(project, "csv", {
    ids: keyed("2.0 3.0", { columns: "k BIGINT" }),
    padded_later: keyed("1.10", clash("1.10")),
    padded_first: keyed("1.1", clash("1.1")),
    prices: keyed("1.10 1.30"),
  });
});

test("what cannot be read fails with its line", () =>
  expectFiles(new Project(), "csv", {
    ragged: { file: 'a,b\n"x\ny",2\n3,4,5\n', ...unreadable, line: 4, says: ["3 values"] },
    unclosed: { file: 'a,b\n1,2\n3,"x\n4,5\n', ...unreadable, line: 3 },
    swallowed: { file: 'a,b\n1,"x\n2,"y"\n', ...unreadable, line: 2 },
    bytes: {
      file: Buffer.from(`a\n${"x\n".repeat(200_000)}Zoë\n`, "latin1"),
      ...unreadable,
      line: 200_002,
      says: ["encoding"],
    },
    no_mark: { file: Buffer.from(PLAIN.replace("ü", "u"), "utf16le"), ...unreadable, says: ["utf-16"] },
    cut_gzip: { file: Bun.gzipSync(PLAIN).slice(0, 40), ending: "csv.gz", ...unreadable, says: ["cut short"] },
    after_gzip: {
      file: Buffer.concat([Bun.gzipSync(PLAIN), Buffer.from("3,Ost\n")]),
      ...unreadable,
      says: ["followed"],
    },
    sheet: { file: "PK\x03\x04....", ...unreadable, says: [".xlsx or as CSV"] },
    sheet_named: { file: "anything", ending: "xls", ...unreadable, says: [".xlsx or as CSV"] },
    web_page: { file: "<!DOCTYPE html>\n<html>", ...unreadable, says: ["HTML"] },
    api_error: { file: '{"error": "slow down"}', rows: [], codes: ["AMBIGUOUS_FORMAT"], says: ["JSON"] },
    headless: { file: "1,2026-01-01\n2,2026-01-02\n", fails: true, codes: ["CSV_HEADER_AMBIGUOUS"], line: 1 },
    mailing: { file: "Ann,ann@example.com\nBob,bob@example.com\n", fails: true, codes: ["CSV_HEADER_AMBIGUOUS"] },
    too_wide: { file: Array.from({ length: 2001 }, (_, i) => `c${i}`).join(), fails: true, codes: ["LIMIT_EXCEEDED"] },
    null_key: { file: "id,v\n1,a\n\n,b\n3,c\n", options: 'key: "id"', fails: true, codes: ["KEY_NULL"], line: 4 },
    bad_pin: {
      file: "n\n1\n1.5\n",
      options: 'columns: { n: "BIGINT" }',
      fails: true,
      codes: ["TYPE_PIN_VIOLATION"],
      line: 3,
    },
    bad_format: {
      file: "d\n25.01.2026\n31.02.2026\n",
      options: 'columns: { d: { type: "DATE", format: "%d.%m.%Y" } }',
      fails: true,
      codes: ["TYPE_PIN_VIOLATION"],
      line: 3,
    },
  }));

test("a column's format is remembered from load to load", async () => {
  const project = new Project();
  await expectFiles(project, "csv", {
    agreed: { file: 'd,n\n25/03/2026,"1,5"\n' },
    guessed: { file: "d\n01/02/2026\n", codes: ["AMBIGUOUS_FORMAT"] },
    dollars: { file: "p\n$5\n" },
    repinned: { file: "n\n1.234\n", options: 'columns: { n: "VARCHAR" }' },
  });
  await expectFiles(project, "csv", {
    agreed: { file: "d,n\n01/02/2026,1.613\n", rows: [["2026-02-01", "1613.0"]] },
    guessed: {
      file: "d\n25/02/2026\n",
      codes: ["AMBIGUOUS_FORMAT"],
      says: ["earlier load"],
      rows: column("2026-02-25"),
    },
    dollars: { file: "p\n€5\n", fails: true, codes: ["TYPE_CONFLICT"], rows: column("5") },
    repinned: {
      file: "n\n2.345\n",
      options: 'csv: { decimal: "," }, columns: { n: "DOUBLE" }',
      fails: true,
      codes: ["TYPE_PIN_VIOLATION"],
      says: ['stored value "1.234"', "--rebuild"],
    },
  });
});

test("a large file keeps its order, and its last value has a say in the type", async () => {
  const project = new Project();
  const lines = Array.from({ length: 300_000 }, (_, i) => `${i},${i === 299_999 ? 0.5 : 1}\n`);
  await expectFiles(project, "csv", { large: { file: `id,n\n${lines.join("")}`, options: 'key: "id"' } });
  expect(await project.rows("SELECT count(*) FILTER (id = rowid), sum(n) FROM large")).toEqual([[300_000, 299_999.5]]);
});
