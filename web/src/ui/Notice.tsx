import { CircleAlert, Info, type LucideIcon, SearchX, TriangleAlert, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import type { Refusal } from "../engine/api";
import { Words } from "./Text";

const ICONS = { bad: CircleAlert, warn: TriangleAlert, info: Info };

type Props = { tone: keyof typeof ICONS; text: string; children?: ReactNode };

export function Notice({ tone, text, children }: Props) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon aria-hidden />
      <Words text={text} />
      {children}
    </div>
  );
}

export function Refused({ refusal, children }: { refusal?: Refusal; children?: ReactNode }) {
  return (
    refusal && (
      <Notice tone="bad" text={`${refusal.message} ${refusal.remedy}`}>
        {children}
      </Notice>
    )
  );
}

type EmptyProps = { icon: LucideIcon; title: string; text: string; children?: ReactNode };

/** What will be here, and the first step towards it. */
export function Empty({ icon: Icon, title, text, children }: EmptyProps) {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <h2>{title}</h2>
      <p>
        <Words text={text} />
      </p>
      {children && <div className="cluster">{children}</div>}
    </div>
  );
}

/** In place of a page that the engine would not, or could not, give. */
export function Unanswered({
  refusal,
  title = "Nothing to show",
}: {
  refusal?: Refusal;
  title?: string;
}) {
  if (refusal?.code === "offline") {
    return (
      <Empty
        icon={Unplug}
        title="This needs the engine"
        text="It shows as soon as the engine is back."
      />
    );
  }
  return refusal && <Empty icon={SearchX} title={title} text={refusal.message} />;
}
