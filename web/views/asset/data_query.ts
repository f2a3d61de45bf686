// The SQL for a table's rows as sorted and filtered. Names are quoted, and what is typed is a parameter.
import type { Params } from "../../base/address.ts";
import { type Column, isNumeric, isTime, quoteName } from "../../base/values.ts";

export const PAGE_ROWS = 500;
export const filterParam = (column: string) => `where.${column}`;

function condition({ name, type }: Column, typed: string, bind: (value: string) => string) {
  const column = quoteName(name);
  if (/^!?null$/i.test(typed)) return `${column} IS ${typed.startsWith("!") ? "NOT " : ""}NULL`;
  const [, sign, value = ""] = typed.match(/^(>=|<=|!=|=|<|>)\s*(.*)/s) ?? [];
  if (!sign) return `contains(lower(${column}::VARCHAR), lower(${bind(typed)}))`;
  if (!isNumeric(type) && !isTime(type)) return `${column}::VARCHAR ${sign} ${bind(value)}`;
  // A cast to the column's own type would round 1.5 to fit an integer.
  const [, whole, places] = (isNumeric(type) && !/DOUBLE|FLOAT/.test(type) && value.match(/^-?(\d*)\.(\d+)$/)) || [];
  const as = places ? `DECIMAL(${Math.min(38, `${whole}${places}`.length)}, ${places.length})` : type;
  return `${column} ${sign} ${bind(value)}::${as}`;
}

export function dataQuery(table: string, columns: Column[], params: Params) {
  const values: string[] = [];
  const conditions = columns.flatMap((column) => {
    const typed = params[filterParam(column.name)]?.trim();
    return typed ? condition(column, typed, (value) => `$${values.push(value)}`) : [];
  });
  const from = `FROM ${quoteName(table)}${conditions.length ? ` WHERE ${conditions.join(" AND ")}` : ""}`;
  const sorted = columns.find(({ name }) => name === params.sort);
  const order = sorted
    ? ` ORDER BY ${quoteName(sorted.name)}${params.down ? " DESC" : ""}, ${quoteName(table)}.rowid`
    : "";
  const page = /^[1-9]\d{0,9}$/.test(params.page ?? "") ? Number(params.page) : 1;
  const offset = (page - 1) * PAGE_ROWS;
  return {
    rows: `${from}${order} LIMIT ${PAGE_ROWS} OFFSET ${offset}`,
    total: `SELECT count(*) AS n ${from}`,
    values,
    page,
    offset,
  };
}
