import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useDark } from "../theme.ts";
import { download } from "./download.ts";
import type { Plot } from "./plot.ts";

export function Chart({ plot, title }: { plot: Plot; title: string }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const dark = useDark();
  useEffect(() => {
    let gone = false;
    let remove: (() => void) | undefined;
    import("./draw.ts").then(({ draw }) => {
      if (!gone && box.current) remove = draw(box.current, plot, dark);
    });
    return () => {
      gone = true;
      remove?.();
    };
  }, [plot, dark]);
  return <div ref={box} class="chart" role="img" aria-label={`${title}: ${plot.type} chart`} />;
}

export async function downloadChart(plot: Plot, title: string, dark: boolean): Promise<void> {
  const { image } = await import("./draw.ts");
  download(image(plot, title, dark), title, "png");
}
