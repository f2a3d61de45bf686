// A table of any number of rows, of which only those in sight are in the document.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Column, isNumeric, isTime, type Rows, shortType, valueText } from "../base/values.ts";
import { Value } from "./text.tsx";
import { useSize } from "./use_size.ts";

const ROW_PX = 26;
const SPARE_ROWS = 12;
const MEASURED_TEXTS = 200;
const SHOWN_CHARACTERS = 300;

/** In characters. Text may be cut to fit, and numbers and times never are. The last column crowds out no other. */
function widthOf({ name, type }: Column, rows: Rows["rows"], isLast: boolean) {
  const whole = isNumeric(type) || isTime(type);
  let longest = 4;
  for (const row of whole ? rows : rows.slice(0, MEASURED_TEXTS))
    longest = Math.max(longest, valueText(row[name]).length);
  return (
    Math.max(
      whole ? longest : Math.min(longest, isLast ? SHOWN_CHARACTERS : 48),
      Math.min(name.length + 2, 32),
      Math.min(shortType(type).length, 14),
    ) + 3
  );
}

const MOVES: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-20, 0],
  PageDown: [20, 0],
  Home: [Number.NEGATIVE_INFINITY, 0],
  End: [Number.POSITIVE_INFINITY, 0],
};

const within = (index: number, length: number) => Math.max(0, Math.min(index, length - 1));

interface Props extends Rows {
  label: string;
  /** The number of the first row, less one. */
  offset?: number;
  /** In place of a column's name and type. */
  heading?: (column: Column) => ComponentChildren;
}

export const ColumnHeading = ({ name, type }: Column) => (
  <>
    <span title={name}>{name}</span>
    <small title={type}>{shortType(type)}</small>
  </>
);

/** For columns whose types mean nothing to the reader. */
export const nameOnly = ({ name }: Column) => name;

export function Grid({ columns, rows, label, offset = 0, heading = ColumnHeading }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const [top, setTop] = useState(0);
  const [chosen, choose] = useState<{ row: number; column: number }>();
  const widths = useMemo(
    () => columns.map((column, at) => widthOf(column, rows, at === columns.length - 1)),
    [columns, rows],
  );
  const numberWidth = String(offset + rows.length).length + 3;
  const first = within(top - SPARE_ROWS, rows.length);
  const last = Math.min(rows.length, first + Math.ceil(height / ROW_PX) + 2 * SPARE_ROWS);
  const numeric = columns.map(({ type }) => isNumeric(type));

  useLayoutEffect(() => {
    scroller.current?.querySelector("td.chosen")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [chosen]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== event.currentTarget) return;
    if (event.key === "Escape") choose(undefined);
    const move = MOVES[event.key];
    if (!move || !rows.length) return;
    event.preventDefault();
    const from = chosen ?? { row: top - 1, column: 0 };
    const row = within(from.row + move[0], rows.length);
    if (row < first || row >= last) setTop(row);
    choose({ row, column: within(from.column + move[1], columns.length) });
  }

  const chosenColumn = chosen && rows[chosen.row] && columns[chosen.column];
  return (
    <div class="grid">
      <div
        class="grid-scroller"
        ref={scroller}
        role="application"
        aria-label={label}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the arrow keys
        tabIndex={0}
        onKeyDown={onKeyDown}
        onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / ROW_PX))}
      >
        <table aria-rowcount={rows.length + 1} style={{ width: `${widths.reduce((a, b) => a + b, numberWidth)}ch` }}>
          <colgroup>
            {[numberWidth, ...widths].map((width, index) => (
              <col key={index} style={{ width: `${width}ch` }} />
            ))}
            <col />
          </colgroup>
          <thead>
            <tr>
              <td />
              {columns.map((column, index) => (
                <th key={column.name} class={numeric[index] ? "number" : undefined}>
                  {heading(column)}
                </th>
              ))}
              <td />
            </tr>
          </thead>
          <tbody>
            <tr key="above" style={{ height: `${first * ROW_PX}px` }} />
            {rows.slice(first, last).map((row, at) => (
              <tr key={first + at} aria-rowindex={first + at + 2}>
                <th>{offset + first + at + 1}</th>
                {columns.map(({ name }, column) => (
                  <td
                    key={name}
                    class={`${numeric[column] ? "number" : ""} ${chosen?.row === first + at && chosen.column === column ? "chosen" : ""}`}
                    onPointerUp={() => choose({ row: first + at, column })}
                  >
                    <Value of={row[name] === null ? null : valueText(row[name]).slice(0, SHOWN_CHARACTERS)} />
                  </td>
                ))}
                <td />
              </tr>
            ))}
            <tr key="below" style={{ height: `${(rows.length - last) * ROW_PX}px` }} />
          </tbody>
        </table>
        {!rows.length && <p class="none">No rows</p>}
      </div>
      {chosenColumn && (
        <output class="grid-value">
          <b>{chosenColumn.name}</b>
          <pre>
            <Value of={rows[chosen.row]?.[chosenColumn.name]} />
          </pre>
        </output>
      )}
    </div>
  );
}
