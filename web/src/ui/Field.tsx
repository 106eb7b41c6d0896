import { cloneElement, type ReactElement, useId } from "react";
import { Words } from "./Text";

type Props = {
  label: string;
  help?: string;
  inline?: boolean;
  children: ReactElement<React.HTMLAttributes<HTMLElement>>;
};

export function Field({ label, help, inline, children }: Props) {
  const id = useId();
  return (
    <div className={inline ? "field inline" : "field"}>
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, { id, "aria-describedby": help && `${id}-help` })}
      {help && (
        <small id={`${id}-help`}>
          <Words text={help} />
        </small>
      )}
    </div>
  );
}

/** Options from labels by value, or from values that are their own labels. */
export function Options({ of }: { of: Record<string, string> | readonly string[] }) {
  const pairs = Array.isArray(of) ? of.map((each) => [each, each]) : Object.entries(of);
  return pairs.map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}

type FilterProps = {
  label: string;
  value: string;
  of: Record<string, string> | readonly string[];
  onChange(value: string): void;
};

export function Filter({ label, value, of, onChange }: FilterProps) {
  const isKnown = !value || (Array.isArray(of) ? of.includes(value) : value in of);
  return (
    <select
      aria-label={label}
      className={value ? "filter set" : "filter"}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    >
      <option value="">{label}</option>
      <Options of={of} />
      {!isKnown && <Options of={[value]} />}
    </select>
  );
}
