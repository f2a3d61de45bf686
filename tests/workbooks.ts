// Zip archives and workbooks, taken apart and put together by hand.
import { readFileSync } from "node:fs";
import { crc32, deflateRawSync, inflateRawSync } from "node:zlib";

/** {name: text} of an archive whose parts are deflated, and have their sizes in front. */
export function unzip(path) {
  const bytes = readFileSync(path);
  const parts = {};
  for (let at = 0; bytes.readUInt32LE(at) === 0x04034b50; ) {
    const name = bytes.toString("utf8", at + 30, at + 30 + bytes.readUInt16LE(at + 26));
    const start = at + 30 + name.length + bytes.readUInt16LE(at + 28);
    at = start + bytes.readUInt32LE(at + 18);
    parts[name] = inflateRawSync(bytes.subarray(start, at)).toString();
  }
  return parts;
}

/** Little-endian numbers, each given as [bytes, value]. */
function fields(...pairs) {
  const buffers = pairs.map(([bytes, value]) => {
    const buffer = Buffer.alloc(8);
    buffer.writeBigUInt64LE(BigInt(value));
    return buffer.subarray(0, bytes);
  });
  return Buffer.concat(buffers);
}

/** An archive of {name: contents}. With `zip64`, every size and offset stands in an extra field, as Java's writers can have it. */
export function zip(parts, { flags = 0, zip64 = false } = {}) {
  const [locals, entries] = [[], []];
  let offset = 0;
  for (const [name, contents] of Object.entries(parts)) {
    const plain = Buffer.from(contents);
    const packed = deflateRawSync(plain, { level: 1 });
    const short = (value) => [4, zip64 ? 0xffffffff : value];
    const extra = zip64 ? fields([2, 1], [2, 24], [8, plain.length], [8, packed.length], [8, offset]) : Buffer.alloc(0);
    const sizes = [short(packed.length), short(plain.length), [2, name.length], [2, extra.length]];
    const head = fields([2, 45], [2, flags], [2, 8], [4, 0], [4, crc32(plain)], ...sizes);
    const place = fields([6, 0], [4, 0], short(offset));
    entries.push(fields([4, 0x02014b50], [2, 45]), head, place, Buffer.from(name), extra);
    locals.push(Buffer.concat([fields([4, 0x04034b50]), head, Buffer.from(name), extra, packed]));
    offset += locals.at(-1).length;
  }
  const list = Buffer.concat(entries);
  const count = [2, locals.length];
  return Buffer.concat([
    ...locals,
    list,
    fields([4, 0x06054b50], [4, 0], count, count, [4, list.length], [4, offset], [2, 0]),
  ]);
}

/** A cell as it is stored. Its style is the index of its format in `formats`, from 1. */
export const cell = (value, attributes = "") => ({ xml: `<c ${attributes}><v>${value}</v></c>` });

function cellXml(value) {
  if (value === null) return "<c/>";
  if (typeof value === "string") return `<c t="inlineStr"><is><t>${value}</t></is></c>`;
  return (typeof value === "object" ? value : cell(Number(value), typeof value === "boolean" ? 't="b"' : "")).xml;
}

/** The parts of a workbook. A sheet is an array of rows, or {rows, merges, state}; a format is a code, or a built-in id. */
export function workbookParts(sheets, { formats = [], texts = [], settings = "" } = {}) {
  const link = (id, type, target) => `<Relationship Id="${id}" Type="http://x/${type}" Target="${target}"/>`;
  const links = [link("s", "styles", "styles.xml"), link("t", "sharedStrings", "/xl/sharedStrings.xml")];
  const [parts, tabs] = [{}, []];
  for (const [i, [name, sheet]] of Object.entries(sheets).entries()) {
    const { rows = sheet, merges = [], state = "visible" } = sheet;
    const data = rows.map((row) => `<row>${row.map(cellXml).join("")}</row>`).join("");
    const merged = merges.map((range) => `<mergeCell ref="${range}"/>`).join("");
    parts[`xl/worksheets/sheet${i + 1}.xml`] =
      `<worksheet><sheetData>${data}</sheetData><mergeCells>${merged}</mergeCells></worksheet>`;
    links.push(link(i, "worksheet", `worksheets/sheet${i + 1}.xml`));
    tabs.push(`<sheet name="${name}" state="${state}" r:id="${i}"/>`);
  }
  const ids = formats.map((format, i) => (typeof format === "number" ? format : 164 + i));
  const codes = formats.map((format, i) =>
    ids[i] === format ? "" : `<numFmt numFmtId="${ids[i]}" formatCode='${format}'/>`,
  );
  const styles = ids.map((id) => `<xf numFmtId="${id}"/>`).join("");
  return {
    ...parts,
    "_rels/.rels": `<Relationships>${link(1, "officeDocument", "xl/workbook.xml")}</Relationships>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${links.join("")}</Relationships>`,
    "xl/workbook.xml": `<workbook xmlns:r="r">${settings}<sheets>${tabs.join("")}</sheets></workbook>`,
    "xl/styles.xml": `<styleSheet><numFmts>${codes.join("")}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/>${styles}</cellXfs></styleSheet>`,
    "xl/sharedStrings.xml": `<sst>${texts.map((text) => `<si>${text}</si>`).join("")}</sst>`,
  };
}

export const workbook = (sheets, options) => zip(workbookParts(sheets, options), options);
