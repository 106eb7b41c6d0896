import * as Dropdown from "@radix-ui/react-dropdown-menu";
import { Ellipsis, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { attempt } from "./toasts";

export type Action = { label: string; icon?: LucideIcon; danger?: boolean; run(): unknown };

type Props = { label: string; face?: ReactNode; tabIndex?: number; children: ReactNode };

/** Its children are drawn only while it is open. */
export function Menu({ label, face, tabIndex, children }: Props) {
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger
        className={face ? "button" : "button quiet icon-only"}
        aria-label={label}
        tabIndex={tabIndex}
      >
        {face ?? <Ellipsis aria-hidden />}
      </Dropdown.Trigger>
      <Dropdown.Portal container={document.querySelector("main")}>
        <Dropdown.Content className="menu" align="end" sideOffset={4} collisionPadding={8}>
          {children}
        </Dropdown.Content>
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}

export function MenuItems({ actions }: { actions: Action[] }) {
  return actions.map(({ label, icon: Icon, danger, run }) => (
    <Dropdown.Item
      key={label}
      className={danger ? "item bad" : "item"}
      // Once the focus is back on the menu's button, so that a dialog returns it there.
      onSelect={() => setTimeout(() => attempt(run), 10)}
    >
      {Icon && <Icon aria-hidden />}
      <span className="cut">{label}</span>
    </Dropdown.Item>
  ));
}
