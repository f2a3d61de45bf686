import { expect, test } from "bun:test";
import { Project, useHarness } from "./harness.ts";
import { cell, workbook, workbookParts, zip } from "./workbooks.ts";

useHarness();

/** One ingest for each of {name: bytes, or [bytes, options, ending]}, all in one run. */
async function load(files, exit = 0) {
  const project = new Project();
  for (const [name, file] of Object.entries(files)) {
    const [bytes, options = "", ending = "xlsx"] = Array.isArray(file) ? file : [file];
    project.write(`files/${name}.${ending}`, bytes);
    project.ingest(name, `file: "files/${name}.${ending}", ${options}`);
  }
  const { problems } = await project.run([], exit);
  const said = (name) => problems.filter(({ asset }) => asset === name);
  const rows = (name) => project.rows(`SELECT * EXCLUDE (_file, _loaded_at) FROM ${name}`);
  return { project, said, rows, codes: (name) => said(name).map(({ code }) => code) };
}

test("cells keep their own types", async () => {
  const formats = [
    14,
    "yyyy\\-mm\\-dd\\ hh:mm",
    "h:mm AM/PM",
    "[h]:mm:ss",
    '0.0 "days";[Red]-0.0',
    "[$-409]mmm\\-yy;@",
    "yyyy-mm-dd hh:mm:ss.000000",
  ];
  const styled = (value, style) => cell(value, `s="${style}"`);
  const texts = [
    "<r><t>rich </t></r><r><t>text</t></r><rPh><t>reading</t></rPh>",
    "<t>a_x000D_b_x005F_x0041_ _xD83D__xDE00_</t>",
  ];
  const columns = {
    zip: ["VARCHAR", ["02134", "02134"], ["10001", "10001"]],
    whole: ["BIGINT", [cell("3.0"), 3], [cell("9007199254740993"), "9007199254740993"]],
    real: ["DOUBLE", [cell("1.613"), 1.613], [cell("7.0000000000000007E-2"), 0.07]],
    yes: ["BOOLEAN", [true, true], [false, false]],
    day: ["DATE", [styled(46082, 1), "2026-03-01"], [styled(59, 6), "1900-02-28"]],
    seen: [
      "TIMESTAMP",
      [styled(46082, 7), "2026-03-01T00:00:00"],
      [styled("46082.604166666664", 2), "2026-03-01T14:30:00"],
    ],
    iso: ["DATE", [cell("2026-03-01T00:00:00.000Z", 't="d" s="1"'), "2026-03-01"], [null, null]],
    clock: ["TIME", [cell("06:00:00", 't="d" s="3"'), "06:00:00"], [styled(0, 3), "00:00:00"]],
    spent: ["VARCHAR", [styled(1.5, 4), "36:00:00"], [null, null]],
    days: ["DOUBLE", [styled(1.5, 5), 1.5], [null, null]],
    shared: ["VARCHAR", [cell(0, 't="s"'), "rich text"], [cell(1, 't="s"'), "a\rb_x0041_ 😀"]],
    formula: [
      "VARCHAR",
      [{ xml: '<c t="str"><f>A1</f><v>two\nlines</v></c>' }, "two\nlines"],
      [{ xml: '<c t="str"><f/><v/></c>' }, null],
    ],
    sloppy: ["VARCHAR", [{ xml: '<c t="inlineStr"><v>a</v><is><t>a</t></is></c>' }, "a"], [cell("0x1F"), "0x1F"]],
    ratio: ["BIGINT", [{ xml: "<c><f>1+1</f><v>2</v></c>" }, 2], [cell("#DIV/0!", 't="e"'), null]],
  };
  const across = (row, side) => Object.values(columns).map((column) => column[row][side]);
  const sheets = { Data: [Object.keys(columns), across(1, 0), across(2, 0)] };
  const parts = workbookParts(sheets, { formats, texts });
  const prefixed = Object.entries(parts).map(([name, xml]) => [
    name.toUpperCase().replaceAll("/", "\\"),
    Buffer.from(`\ufeff${xml.replace(/<(\/?)(\w)/g, "<$1x:$2")}`, "utf16le"),
  ]);
  const { project, said, rows } = await load({
    plain: zip(parts),
    odd_writer: zip(Object.fromEntries(prefixed), { zip64: true }),
    zipped: [Bun.gzipSync(zip(parts)), "", "xlsx.gz"],
    mapped: [zip(parts), "map: (row) => row"],
    mac: workbook(
      { a: [["day"], [styled(0, 1)], [styled(44620, 1)], [styled(-1456, 1)]] },
      { formats, settings: '<workbookPr date1904="true"/>' },
    ),
    unsaved: workbook({
      a: [
        ["a", "b"],
        [1, { xml: "<c><f>A2</f><v></v></c>" }],
      ],
    }),
    zeros: workbook(
      { a: [["a"], [{ xml: "<c><f>1+1</f><v>0</v></c>" }]] },
      { settings: '<calcPr fullCalcOnLoad="1"/>' },
    ),
  });
  const types = Object.fromEntries(Object.entries(columns).map(([name, [type]]) => [name, type]));
  for (const name of ["plain", "odd_writer", "zipped", "mapped"]) {
    expect([await project.types(name), await rows(name)], name).toEqual([types, [across(1, 1), across(2, 1)]]);
    expect(said(name), name).toMatchObject([
      { code: "CELL_WITHOUT_VALUE", severity: "warning", details: { cell: "N3" } },
    ]);
  }
  expect(await rows("mac")).toEqual([["1904-01-01"], ["2026-03-01"], ["1900-01-05"]]);
  expect(said("unsaved")[0].message).toContain("1 formula with no saved value");
  expect(said("zeros")[0].message).toContain("may only be a placeholder");
});

test("titles, totals and merged headers are judged as in a CSV file", async () => {
  const body = [
    ["North", 120.5, 31],
    ["South", 80.25, 47],
    ["West", 13, 5],
  ];
  const table = [["region", "sales", "orders"], ...body];
  const indented = (rows) => rows.map(([first, ...rest]) => [null, first, null, ...rest]);
  const report = workbook({ a: [["Sales in March"], [], ...indented(table), [], ...indented([["All", 213.75, 83]])] });
  const grouped = [
    ["Region", "Sales", null, "Costs", null],
    [null, "Q1", "Q2", "Q1", "Q2"],
    ["North", 1, 2, 3, 4],
  ];
  const { project, said, codes, rows } = await load(
    {
      report,
      trimmed: [report, "csv: { skip: 1, skipFooter: 1 }"],
      merged: workbook({ a: { rows: grouped, merges: ["A1:A2", "B1:C1", "D1:E1"] } }),
      headless: workbook({ a: body }),
      told: [workbook({ a: [[...body[0], "n/a"], ...body.slice(1)] }), 'csv: { header: false, nulls: ["n/a"] }'],
      keyless: [workbook({ a: [...table, [], [null, 1, 2], ["East", 5, 9]] }), 'key: "region"'],
      empty: workbook({ a: [[null, " "]] }),
    },
    1,
  );
  expect(said("report")).toMatchObject([
    { code: "TITLE_LINES_SKIPPED", message: 'skipped 1 row above the header of files/report.xlsx: "Sales in March"' },
    { code: "SUSPECT_ROW", message: expect.stringContaining("row 8 of files/report.xlsx"), details: { row: 8 } },
  ]);
  expect(Object.keys(await project.types("report"))).toEqual(table[0]);
  expect([codes("trimmed"), await rows("trimmed")]).toEqual([[], body]);
  expect(Object.keys(await project.types("merged"))).toEqual([
    "Region",
    "Sales_Q1",
    "Sales_Q2",
    "Costs_Q1",
    "Costs_Q2",
  ]);
  expect([codes("headless"), await rows("told")]).toEqual([["CSV_HEADER_AMBIGUOUS"], body]);
  expect(said("keyless")[0].message).toBe("`region` has no value in row 6 of files/keyless.xlsx");
  expect(said("empty")).toMatchObject([{ code: "FILE_UNREADABLE", severity: "warning" }]);
});

test("the first visible sheet with data loads, unless `sheet` names another", async () => {
  const one = (value) => [["v"], [value]];
  const book = workbook({ Lookup: { rows: one(1), state: "hidden" }, Blank: [], March: one(2), "Résumé ": one(3) });
  const { said, rows } = await load(
    {
      first_one: book,
      named: [book, 'sheet: "résumé"'],
      hidden: [book, 'sheet: "Lookup"'],
      wrong: [book, 'sheet: "Marhc"'],
    },
    1,
  );
  expect([await rows("first_one"), await rows("named"), await rows("hidden")]).toEqual([[[2]], [[3]], [[1]]]);
  expect(said("first_one")).toMatchObject([{ code: "SHEETS_SKIPPED", details: { skipped: ["Lookup", "Résumé "] } }]);
  expect([said("named"), said("wrong")[0].hint]).toEqual([[], expect.stringContaining("Did you mean `March`?")]);
});

test("what is no sound workbook is refused with its cause", async () => {
  const parts = workbookParts({ a: [["v"], [1]] });
  const withSheet = (xml) => zip({ ...parts, "xl/worksheets/sheet1.xml": xml });
  const withRows = (xml) => withSheet(`<worksheet><sheetData>${xml}</sheetData></worksheet>`);
  const ole = Buffer.from("d0cf11e0a1b11ae1", "hex");
  const ods = zip({ mimetype: "application/vnd.oasis.opendocument.spreadsheet", "content.xml": "<a/>" });
  const sound = zip(parts);
  const repeated = Array.from({ length: 3000 }, () => [cell(0, 't="s"')]);
  const cases = {
    xls: [[ole, "", "xls"], "save it as .xlsx"],
    ods: [[ods, "", "ods"], "save it as .xlsx"],
    renamed_xls: [ole, "is an .xls workbook"],
    renamed_ods: [ods, "is an .ods spreadsheet"],
    named_csv: [[sound, "", "csv"], 'format: \\"xlsx\\"'],
    password: [Buffer.concat([ole, Buffer.from("EncryptedPackage", "utf16le")]), "needs a password"],
    zip_password: [zip(parts, { flags: 1 }), "needs a password"],
    text: ["id,v\n1,2\n", "is not a workbook"],
    archive: [zip({ "a.csv": "id\n1\n" }), "a zip archive, but no workbook"],
    nothing: ["", "it is empty"],
    cut: [sound.subarray(0, -30), "cut short"],
    flipped: [sound.map((byte, i) => (i === 70 ? byte ^ 1 : byte)), "damaged"],
    unclosed: [withSheet("<worksheet><sheetData><row><c><v>1</v></c>"), "is not XML"],
    entities: [withSheet('<!DOCTYPE a [<!ENTITY b "c">]><worksheet/>'), "DOCTYPE"],
    deep: [withSheet("<a>".repeat(1000)), "nests without end"],
    long_tag: [withSheet(`<a b="${"c".repeat(8e6)}"/>`), "a tag without end"],
    backwards: [withRows('<row><c r="B1"><v>1</v></c><c r="A1"><v>1</v></c></row>'), "A1 of `a` is out of order"],
    lost_text: [withRows('<row><c t="s"><v>7</v></c></row>'), "does not hold what it declares"],
    wide: [workbook({ a: [Array(2001).fill(1)] }), "LIMIT_EXCEEDED"],
    bomb: [withSheet(Buffer.alloc(300 << 20, " ")), "expands to over"],
    echo: [workbook({ a: repeated }, { texts: [`<t>${"a".repeat(32000)}</t>`] }), "expands to over"],
  };
  const { said } = await load(Object.fromEntries(Object.entries(cases).map(([name, [file]]) => [name, file])), 1);
  for (const [name, [, words]] of Object.entries(cases)) {
    expect(said(name), name).toMatchObject([{ severity: "error", file: expect.stringContaining(`files/${name}.`) }]);
    expect(JSON.stringify(said(name)), name).toContain(words);
  }
});

test("a published workbook loads back as it was", async () => {
  const project = new Project();
  project.sql(
    "t",
    `-- key: id
    SELECT id, id / 7 AS real, DATE '1900-03-01' + (id * 97)::INT AS day, TIMESTAMP '2026-03-01' + to_milliseconds(id * 7654321) AS seen,
      TIME '00:00' + to_seconds(id) AS clock, nullif(id % 3, 0) = 1 AS yes, '=_x0042' || chr(1 + id::INT % 300) || '_x0041_' AS text
    FROM range(20000) AS r(id)`,
  );
  project.publish("out", 'input: "t", file: "exports/t.xlsx"');
  await project.run();
  project.ingest("back", 'file: "exports/t.xlsx"');
  expect((await project.run()).codes).toEqual([]);
  expect(await project.types("back")).toEqual(await project.types("t"));
  const same = "SELECT * EXCLUDE (_loaded_at) FROM t INTERSECT SELECT * EXCLUDE (_file, _loaded_at) FROM back";
  expect(await project.value(`SELECT count(*) FROM (${same})`)).toBe(20000);
});
