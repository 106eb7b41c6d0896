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
import { mirror } from "../engine/mirror";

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

const HUES = [275, 185, 70, 350, 235, 130, 310, 30];

/** An agent has one colour everywhere, and the first eight all differ. */
export function hueOf(agent: string) {
  const team = Object.keys(mirror.find("projects", "project")?.config.agents ?? {});
  const place = team.includes(agent) ? team.indexOf(agent) : team.length + agent.length;
  return { "--hue": HUES[place % HUES.length] } as React.CSSProperties;
}

export function Avatar({ name }: { name: string }) {
  // Names that differ mostly do so at the end, as in `claude-1`.
  const words = name.split(/[-_ ]+/).filter(Boolean);
  const last = words.at(-1) ?? "";
  const letters = last.length > 1 ? last : `${name[0]}${last}`;
  return (
    <span aria-hidden className="avatar" style={hueOf(name)}>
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
