/** Small signs of how things stand. None relies on its colour alone. */

import {
  Check,
  CircleHelp,
  LoaderCircle,
  type LucideIcon,
  Minus,
  TriangleAlert,
  X,
} from "lucide-react";
import type { ReactNode } from "react";

export type Tone = "good" | "bad" | "warn" | "busy" | "unsure" | "none";

const ICONS: Record<Tone, LucideIcon> = {
  good: Check,
  bad: X,
  warn: TriangleAlert,
  busy: LoaderCircle,
  unsure: CircleHelp,
  none: Minus,
};

export function Mark({ tone }: { tone: Tone }) {
  const Icon = ICONS[tone];
  return <Icon aria-hidden className={`mark ${tone}`} />;
}

export function Badge({ tone, children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className={`badge ${tone ?? ""}`}>
      {tone && <Mark tone={tone} />}
      {children}
    </span>
  );
}

export function hue(name: string) {
  return [...name].reduce((sum, each) => (sum * 31 + each.charCodeAt(0) * 47) % 360, 0);
}

export function Avatar({ name }: { name: string }) {
  const words = name.split(/[-_ ]+/);
  const letters = words.length > 1 ? words.map((word) => word[0]).join("") : name;
  return (
    <span aria-hidden className="avatar" style={{ "--hue": hue(name) } as object}>
      {letters.slice(0, 2)}
    </span>
  );
}

export function Meter({ label, percent, text }: { label: string; percent: number; text: string }) {
  return (
    <div className="meter">
      <span>{label}</span>
      <span aria-hidden className={`track ${percent >= 90 ? "bad" : percent >= 75 ? "warn" : ""}`}>
        <span style={{ width: `${Math.min(100, percent)}%` }} />
      </span>
      <span>{text}</span>
    </div>
  );
}
