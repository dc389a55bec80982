import type { VNode } from "preact";
import { cellText } from "../result/values.ts";
import type { Params } from "../types.ts";
import { paramValue } from "./params.ts";

interface Props {
  names: string[];
  defaults?: Params;
  values?: Params;
  onChange(values: Params, entered: boolean): void;
}

/** One input for each parameter. A value counts once Enter is pressed or the focus leaves. */
export function ParamFields({ names, defaults, values, onChange }: Props): VNode {
  const set = (name: string, input: HTMLInputElement, entered: boolean): void =>
    onChange({ ...values, [name]: paramValue(input.value, defaults?.[name]) }, entered);
  return (
    <>
      {names.map((name) => (
        <label key={name} class="inline-field">
          <span>{name}</span>
          <input
            defaultValue={cellText(values?.[name])}
            onChange={(event) => set(name, event.currentTarget, false)}
            onKeyDown={(event) => event.key === "Enter" && set(name, event.currentTarget, true)}
          />
        </label>
      ))}
    </>
  );
}
