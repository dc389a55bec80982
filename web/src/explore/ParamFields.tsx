import type { VNode } from "preact";
import { cellText } from "../result/values.ts";
import type { Params } from "../types.ts";
import { paramValue } from "./params.ts";

interface Props {
  names: string[];
  defaults?: Params;
  values?: Params;
  onChange(values: Params): void;
}

/** One input for each parameter. A value counts once Enter is pressed or the focus leaves. */
export function ParamFields({ names, defaults, values, onChange }: Props): VNode {
  return (
    <>
      {names.map((name) => (
        <label key={name} class="inline-field">
          <span>{name}</span>
          <input
            defaultValue={cellText(values?.[name])}
            onChange={(event) =>
              onChange({ ...values, [name]: paramValue(event.currentTarget.value, defaults?.[name]) })
            }
          />
        </label>
      ))}
    </>
  );
}
