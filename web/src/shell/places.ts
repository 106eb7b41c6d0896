import {
  ArrowDownUp,
  Award,
  ChartColumn,
  CircleDot,
  Container,
  History,
  Inbox,
  LayoutGrid,
  Library,
  Rocket,
  Settings2,
  SquareTerminal,
  Sunrise,
} from "lucide-react";

/** Each is reached with G and its key. */
export const PLACES = [
  { href: "/", label: "Canvas", icon: LayoutGrid, key: "c" },
  { href: "/inbox", label: "Inbox", icon: Inbox, key: "i" },
  { href: "/issues", label: "Issues", icon: CircleDot, key: "s" },
  { href: "/consoles", label: "Consoles", icon: SquareTerminal, key: "o" },
  { href: "/stacks", label: "Stacks", icon: Container, key: "p" },
  { href: "/deliver", label: "Deliver", icon: Rocket, key: "d" },
  { href: "/context", label: "Context", icon: Library, key: "x" },
  { href: "/tracker", label: "Tracker", icon: ArrowDownUp, key: "t" },
  { href: "/digest", label: "Digest", icon: Sunrise, key: "n" },
  { href: "/audit", label: "Audit", icon: History, key: "a" },
  { href: "/usage", label: "Usage", icon: ChartColumn, key: "u" },
  { href: "/scorecards", label: "Scorecards", icon: Award, key: "r" },
  { href: "/settings", label: "Settings", icon: Settings2, key: "," },
];
