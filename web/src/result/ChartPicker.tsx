import { ChartArea, ChartColumn, ChartLine, ChartPie, ChartScatter, type LucideIcon, Table2 } from "lucide-preact";
import type { VNode } from "preact";
import type { ChartSpec, Result } from "../types.ts";
import { IconButton } from "../ui/IconButton.tsx";
import { Select } from "../ui/Select.tsx";
import { suggestChart } from "./plot.ts";
import { isNumber } from "./values.ts";

const types: [ChartSpec["type"], string, LucideIcon][] = [
  ["bar", "Bar chart", ChartColumn],
  ["line", "Line chart", ChartLine],
  ["area", "Area chart", ChartArea],
  ["pie", "Pie chart", ChartPie],
  ["scatter", "Scatter chart", ChartScatter],
];

interface Props {
  result: Result;
  chart: ChartSpec | undefined;
  onChange(chart: ChartSpec | undefined): void;
}

export function ChartPicker({ result, chart, onChange }: Props): VNode | null {
  const names = result.columns.map((column) => column.name);
  const numbers = result.columns.filter(isNumber).map((column) => column.name);
  const y = numbers.at(-1);
  const x = names.find((name) => name !== y);
  if (x === undefined || y === undefined || result.rows.length === 0) return null;

  const choose = (type: ChartSpec["type"]): void =>
    onChange({ ...(chart ?? suggestChart(result) ?? { x, y: [y] }), type });
  return (
    <div class="controls">
      <fieldset class="segments" aria-label="Kind of chart">
        <IconButton icon={Table2} label="No chart" pressed={!chart} onClick={() => onChange(undefined)} />
        {types.map(([type, label, icon]) => (
          <IconButton
            key={type}
            icon={icon}
            label={label}
            pressed={chart?.type === type}
            onClick={() => choose(type)}
          />
        ))}
      </fieldset>
      {chart && (
        <>
          <Select
            label="Show"
            value={chart.y[0] ?? y}
            options={numbers}
            onChange={(y) => onChange({ ...chart, y: [y] })}
          />
          <Select label="By" value={chart.x} options={names} onChange={(x) => onChange({ ...chart, x })} />
          {names.length > 2 && (
            <Select
              label="Split"
              none="none"
              value={chart.series ?? ""}
              options={names.filter((name) => name !== chart.x && !chart.y.includes(name))}
              onChange={(series) => onChange({ ...chart, series: series || undefined })}
            />
          )}
        </>
      )}
    </div>
  );
}
