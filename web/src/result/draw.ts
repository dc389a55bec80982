// The only file that knows ECharts. It is loaded when the first chart is shown.
import { BarChart, LineChart, PieChart, ScatterChart } from "echarts/charts";
import { GridComponent, LegendComponent, TitleComponent, TooltipComponent } from "echarts/components";
import { type EChartsCoreOption, init, use } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";
import type { Plot, Point } from "./plot.ts";

use([BarChart, LineChart, PieChart, ScatterChart, CanvasRenderer]);
use([GridComponent, LegendComponent, TitleComponent, TooltipComponent]);

const palettes = {
  light: {
    series: ["#0f8f88", "#e8912d", "#5b6ee1", "#d6567f", "#7aa93c", "#9a62c9", "#3aa5d9", "#8a7563"],
    text: "#15211f",
    muted: "#5a6a68",
    line: "#e6ebea",
    surface: "#ffffff",
  },
  dark: {
    series: ["#3cc7bb", "#f2ac57", "#8b9bf5", "#ee84a6", "#a2cd68", "#bd90e6", "#6cc3ec", "#b8a491"],
    text: "#e6eeed",
    muted: "#94a5a3",
    line: "#263231",
    surface: "#151d1d",
  },
};

const day = 86_400_000;
const fontFamily = "Inter, system-ui, sans-serif";
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 6 });

interface Hovered {
  seriesName: string;
  color: string;
  data: { point: Point };
}

/** Built from elements, since ECharts would read a string as HTML. */
function tooltip(hovered: Hovered | Hovered[]): HTMLElement {
  const element = (tag: string, ...children: (Node | string)[]): HTMLElement => {
    const node = document.createElement(tag);
    node.append(...children);
    return node;
  };
  const items = [hovered].flat();
  const box = element("div", element("strong", items[0]?.data.point.label ?? ""));
  box.className = "chart-tip";
  for (const { seriesName, color, data } of items) {
    const dot = element("i");
    dot.style.background = color;
    box.append(element("p", dot, element("span", seriesName), element("b", data.point.exact)));
  }
  return box;
}

function option(plot: Plot, dark: boolean, width: number, top: number): EChartsCoreOption {
  const colors = dark ? palettes.dark : palettes.light;
  const { type, axis, categories, series } = plot;
  const legend = series.length > 1 || type === "pie";
  const common = {
    color: colors.series,
    useUTC: true,
    animation: !matchMedia("(prefers-reduced-motion: reduce)").matches,
    animationDuration: 400,
    textStyle: { fontFamily },
    legend: {
      show: legend,
      type: "scroll",
      bottom: 0,
      icon: "circle",
      itemWidth: 9,
      itemGap: 14,
      textStyle: { color: colors.muted },
      pageTextStyle: { color: colors.muted },
    },
    tooltip: {
      trigger: type === "pie" || type === "scatter" ? "item" : "axis",
      axisPointer: { type: type === "bar" ? "shadow" : "line" },
      confine: true,
      backgroundColor: colors.surface,
      borderColor: colors.line,
      formatter: tooltip,
    },
  };

  if (type === "pie") {
    const slices = series.map(({ name, points }) => ({
      type,
      name,
      top,
      bottom: 28,
      radius: ["48%", "76%"],
      itemStyle: { borderColor: colors.surface, borderWidth: 2, borderRadius: 4 },
      percentPrecision: 1,
      minShowLabelAngle: 18,
      label: { color: colors.muted, formatter: "{d}%" },
      data: points.map((point) => ({ name: point.label, value: point.y, point })),
    }));
    return { ...common, series: slices };
  }

  // When labels would not fit side by side, a few bars lie down, and more get slanted labels.
  const longest = categories.reduce((most, text) => Math.max(most, text.length), 0);
  const dated = categories.every((text) => /^\d{4}/.test(text));
  const crowded = !dated && longest * 7 * categories.length > width - 80;
  const lying = crowded && type === "bar" && categories.length <= 14;
  const slanted = crowded && !lying && categories.length * 20 < width - 80;
  const daily = axis === "time" && series.every(({ points }) => points.every((point) => point.x % day === 0));
  const whole = series.every(({ points }) => points.every((point) => Number.isInteger(point.x)));
  const labels = {
    type: axis,
    data: axis === "category" ? categories : undefined,
    inverse: lying,
    scale: true,
    minInterval: daily ? day : whole ? 1 : 0,
    axisTick: { show: false },
    splitLine: { show: false },
    axisLine: { lineStyle: { color: colors.line } },
    axisLabel: {
      color: colors.muted,
      hideOverlap: !lying && !slanted,
      interval: lying || slanted ? 0 : "auto",
      rotate: slanted ? 40 : 0,
      width: slanted ? 100 : Math.min(160, width / 3),
      overflow: "truncate",
    },
  };
  const values = {
    type: "value",
    scale: type === "scatter",
    splitNumber: 4,
    minInterval: series.every(({ points }) => points.every((point) => Number.isInteger(point.y ?? 0))) ? 1 : 0,
    axisLine: { show: false },
    axisTick: { show: false },
    splitLine: { lineStyle: { color: colors.line } },
    axisLabel: { color: colors.muted, hideOverlap: true, formatter: (value: number) => compact.format(value) },
  };
  return {
    ...common,
    grid: { top: top + 12, right: 16, bottom: legend ? 34 : 4, left: 4, outerBoundsMode: "same" },
    xAxis: lying ? values : labels,
    yAxis: lying ? labels : values,
    series: series.map(({ name, points }) => ({
      name,
      type: type === "area" ? "line" : type,
      areaStyle: type === "area" ? { opacity: 0.14 } : undefined,
      showSymbol: points.length <= 40,
      symbol: "circle",
      symbolSize: type === "scatter" ? 8 : 5,
      barMaxWidth: 44,
      itemStyle: { borderRadius: 3 },
      data: points.map((point) => ({ value: lying ? [point.y, point.x] : [point.x, point.y], point })),
    })),
  };
}

/** Draws a plot in an element and keeps it fitted. It returns the function that removes it. */
export function draw(element: HTMLElement, plot: Plot, dark: boolean): () => void {
  const chart = init(element);
  chart.setOption(option(plot, dark, element.clientWidth, 0));
  const observer = new ResizeObserver(() => {
    if (element.clientWidth === 0 || element.clientWidth === chart.getWidth()) return;
    chart.resize();
    chart.setOption({ ...option(plot, dark, element.clientWidth, 0), animation: false }, true);
  });
  observer.observe(element);
  return () => {
    observer.disconnect();
    chart.dispose();
  };
}

/** A plot as the URL of a PNG, titled, and of one size whatever the screen. */
export function image(plot: Plot, title: string, dark: boolean): string {
  const colors = dark ? palettes.dark : palettes.light;
  const chart = init(document.createElement("div"), null, { width: 960, height: 540 });
  const drawn = option(plot, dark, 960, 48);
  chart.setOption({
    ...drawn,
    animation: false,
    title: { text: title, left: 16, top: 12, textStyle: { color: colors.text, fontSize: 18, fontWeight: 600 } },
    grid: { top: 64, right: 32, bottom: 44, left: 24, outerBoundsMode: "same" },
    legend: { ...(drawn.legend as object), type: "plain", bottom: 10 },
  });
  const url = chart.getDataURL({ pixelRatio: 2, backgroundColor: colors.surface });
  chart.dispose();
  return url;
}
