import type { VNode } from "preact";

interface Props {
  label: string;
  value: string;
  options: string[];
  /** The words for the empty value, if it may be chosen. */
  none?: string;
  onChange(value: string): void;
}

export function Select({ label, value, options, none, onChange }: Props): VNode {
  return (
    <label class="inline-field">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {none && <option value="">{none}</option>}
        {[...new Set(options)].map((option) => (
          <option key={option} value={option}>
            {option}
          </option>
        ))}
      </select>
    </label>
  );
}
