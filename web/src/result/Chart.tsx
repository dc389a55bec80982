import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useLoad } from "../load.ts";
import { useDark } from "../theme.ts";
import { Problem } from "../ui/Notice.tsx";
import { download } from "./download.ts";
import type { Plot } from "./plot.ts";

export function Chart({ plot, title }: { plot: Plot; title: string }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const dark = useDark();
  const { value: library, problem } = useLoad(() => import("./draw.ts"), []);
  useEffect(() => (box.current ? library?.draw(box.current, plot, dark) : undefined), [library, plot, dark]);
  if (problem) return <Problem problem={problem} />;
  return <div ref={box} class="chart" role="img" aria-label={`${title}: ${plot.type} chart`} />;
}

export async function downloadChart(plot: Plot, title: string, dark: boolean): Promise<void> {
  const { image } = await import("./draw.ts");
  download(image(plot, title, dark), title, "png");
}
