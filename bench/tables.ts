// The data and the assets that the cases share.
import type { Project } from "./project.ts";

/** Rows of six types, about 72 bytes each as CSV. */
export const parcels = (count: number, first = 0) => `
  SELECT n AS id, (hash(n) % 50000)::BIGINT AS sender, ['road', 'rail', 'air', 'sea'][n % 4 + 1] AS route,
         DATE '2023-01-01' + (n % 1000)::INTEGER AS sent, (n * 37 % 40000) / 16 AS weight, md5(n::VARCHAR) AS label
  FROM range(${first}, ${first + count}) AS numbers(n)`;

/** The floor of writing a keyed table. */
export const keyedTable = (name: string, select: string) => [
  `CREATE OR REPLACE TABLE ${name} AS ${select}`,
  `SELECT id FROM ${name} GROUP BY id HAVING count(*) > 1`,
];

/** Writes a tree of SQL assets of 1,000 rows, three readers to a table, and returns the floor's statements. */
export function writeTree(project: Project, count: number): string[] {
  return Array.from({ length: count }, (_, n) => {
    const select = n
      ? `SELECT id, route, weight + ${n} AS weight FROM t${Math.floor((n - 1) / 3)}`
      : `SELECT id, route, weight FROM (${parcels(1000)})`;
    project.sql(`t${n}`, select);
    return keyedTable(`t${n}`, select);
  }).flat();
}
