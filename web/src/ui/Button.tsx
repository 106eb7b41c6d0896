import type { LucideIcon } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { attempt } from "./toasts";

type Props = Omit<ComponentProps<"button">, "onClick"> & {
  /** While a promise from it is pending, the button takes no second click. */
  onClick?: () => unknown;
  icon?: LucideIcon;
  /** Names a button that shows only its icon. */
  label?: string;
  tone?: "primary" | "danger" | "quiet";
  shortcut?: string;
  busy?: boolean;
};

export function Button({
  onClick,
  icon: Icon,
  label,
  tone,
  shortcut,
  busy,
  children,
  ...rest
}: Props) {
  const [pending, setPending] = useState(false);
  async function click() {
    if (pending || !onClick) return;
    setPending(true);
    await attempt(onClick);
    setPending(false);
  }
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      aria-busy={pending || busy}
      {...rest}
      className={`button ${tone ?? ""} ${children ? "" : "icon-only"} ${rest.className ?? ""}`}
      onClick={click}
    >
      {Icon && <Icon aria-hidden />}
      {children}
      {shortcut && <kbd aria-hidden>{shortcut}</kbd>}
    </button>
  );
}
