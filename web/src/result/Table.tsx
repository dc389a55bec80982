import { ArrowDown, ArrowUp } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Cell, CellPlace, Column, Result } from "../types.ts";
import { cellText, compareNumbers, digitGroups, isMeasure, isMoment, isNumber } from "./values.ts";

const pageSize = 100;

/** A cell, exactly. Thousands are set apart by margins alone, so that copied text is the value. */
export function Value({ cell, column }: { cell: Cell | undefined; column: Column }): VNode {
  if (cell === null) return <span class="null">NULL</span>;
  const text = cellText(cell);
  if (!isMeasure(column)) return <>{text}</>;
  return (
    <span class="digits">
      {digitGroups(text).map((group, i) => (
        <span key={i}>{group}</span>
      ))}
    </span>
  );
}

function compare(a: Cell | undefined, b: Cell | undefined, column: Column): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const [left, right] = [cellText(a), cellText(b)];
  if (isNumber(column)) return compareNumbers(left, right);
  return (column.type === "timestamptz" && Date.parse(left) - Date.parse(right)) || left.localeCompare(right);
}

interface Props {
  result: Result;
  label: string;
  /** A cell to mark and bring into view. */
  marked?: CellPlace;
}

export function Table({ result, label, marked }: Props): VNode {
  const { columns, rows } = result;
  const [sort, setSort] = useState<{ by: number; sign: 1 | -1 }>();
  const [shown, setShown] = useState(pageSize + (marked?.row ?? 0));
  const mark = useRef<HTMLTableCellElement>(null);
  useEffect(() => {
    // Only the table scrolls: scrollIntoView would push the query above it out of sight.
    const cell = mark.current;
    const box = cell?.closest(".table");
    if (cell && box)
      box.scrollTo(cell.offsetLeft + cell.offsetWidth - box.clientWidth, cell.offsetTop - box.clientHeight / 2);
  }, []);

  // Sorting the first rows of a cut result would pass them off as its top or its bottom.
  const sortable = (column: Column): boolean =>
    !result.truncated && (isNumber(column) || isMoment(column) || column.type === "text");
  const order = useMemo(() => {
    const indexes = [...rows.keys()];
    const column = sort && columns[sort.by];
    if (!sort || !column || !sortable(column)) return indexes;
    return indexes.sort((a, b) => sort.sign * compare(rows[a]?.[sort.by], rows[b]?.[sort.by], column));
  }, [result, sort]);

  function heading(column: Column, by: number): VNode {
    const sign = sort?.by === by && sortable(column) ? sort.sign : undefined;
    const cycle = (): void => setSort(sign === -1 ? undefined : { by, sign: sign ? -1 : 1 });
    return (
      <th
        key={by}
        scope="col"
        title={column.type}
        class={isNumber(column) ? "number" : undefined}
        aria-sort={sign && (sign === 1 ? "ascending" : "descending")}
      >
        {sortable(column) ? (
          <button type="button" onClick={cycle}>
            {column.name}
            {sign && (sign === 1 ? <ArrowUp /> : <ArrowDown />)}
          </button>
        ) : (
          column.name
        )}
      </th>
    );
  }

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <section class="table" tabIndex={0} aria-label={label}>
      <table>
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>
          {order.slice(0, shown).map((row) => (
            <tr key={row}>
              {columns.map((column, i) => {
                const here = marked?.row === row && marked.column === i;
                const value = <Value cell={rows[row]?.[i]} column={column} />;
                return (
                  <td
                    key={i}
                    ref={here ? mark : undefined}
                    class={isNumber(column) ? "number" : undefined}
                    aria-current={here || undefined}
                  >
                    {isNumber(column) ? value : <div>{value}</div>}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length === 0 && <p class="table-end">No rows.</p>}
      {rows.length > shown && (
        <p class="table-end">
          <button type="button" class="button" onClick={() => setShown(shown * 10)}>
            Show more rows
          </button>
        </p>
      )}
    </section>
  );
}
