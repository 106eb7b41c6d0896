/** One setting as a form field, and the changes that a form of them makes. */

import { api, reply } from "../engine/api";
import type { Values } from "../ui/dialogs";
import { Field, Options } from "../ui/Field";
import { commaList, lines } from "../ui/format";

export type Setting = {
  key: string[];
  label: string;
  help?: string;
  value: unknown;
  /** With none, the value's own type decides. */
  kind?: "lines" | Record<string, string> | string[];
  placeholder?: string;
  /** For a time: the seconds in the unit that it is shown in. */
  unit?: number;
};

const nameOf = ({ key }: Setting) => key.join(".");

function asText({ value, kind, unit = 1 }: Setting) {
  if (typeof value === "number") return String(Number((value / unit).toPrecision(10)));
  if (typeof value === "boolean") return value ? "on" : "";
  return Array.isArray(value) ? value.join(kind === "lines" ? "\n" : ", ") : String(value ?? "");
}

/** An emptied field takes the setting out of the file, so that its default holds. */
function parsed({ value, kind, unit = 1 }: Setting, text: string) {
  if (typeof value === "boolean") return text !== "";
  if (!text.trim()) return null;
  if (Array.isArray(value)) return kind === "lines" ? lines(text) : commaList(text);
  return typeof value === "number" ? Number(text) * unit : text.trim();
}

export function SettingField({ setting, inline }: { setting: Setting; inline?: boolean }) {
  const { label, help, value, kind, placeholder } = setting;
  const shared = { name: nameOf(setting), defaultValue: asText(setting), placeholder };
  const isSwitch = typeof value === "boolean";
  return (
    <Field label={label} help={help} inline={inline || isSwitch}>
      {isSwitch ? (
        <input type="checkbox" name={shared.name} defaultChecked={value} />
      ) : kind === "lines" || shared.defaultValue.includes("\n") ? (
        <textarea className="mono" rows={2} {...shared} />
      ) : kind ? (
        <select {...shared}>
          <Options of={kind} />
        </select>
      ) : (
        <input
          type={typeof value === "number" ? "number" : "text"}
          step="any"
          autoComplete="off"
          {...shared}
        />
      )}
    </Field>
  );
}

/** Only what was edited, so that the rest of the file stays as the owner wrote it. */
export function changesIn(settings: Setting[], values: Values) {
  return settings
    .map((setting) => ({ setting, text: values(nameOf(setting)).replaceAll("\r\n", "\n") }))
    .filter(({ setting, text }) => text !== asText(setting))
    .map(({ setting, text }) => ({ key: setting.key, value: parsed(setting, text) }));
}

export async function save(changes: { key: string[]; value: unknown }[]) {
  if (!changes.length) return;
  const { version } = await reply(api.GET("/api/settings"));
  await api.PATCH("/api/settings", { body: { version, changes } });
}
