import type { ReactNode } from "react";
import { Clipped } from "../ui/Text";
import type { HunkRow } from "./rows";
import "./diff.css";

const SIGNS = { add: "+", del: "−", same: " " };
const LONGEST = 5000;

/** `gutter` lies over the line's numbers. */
export function DiffLine({ row, gutter }: { row: HunkRow; gutter?: ReactNode }) {
  if (row.kind === "gap")
    return (
      <div className="diff-line gap exact">
        <Clipped text={row.code} at={LONGEST} />
      </div>
    );
  return (
    <div className={`diff-line ${row.kind}`}>
      <span className="number old">{row.old}</span>
      <span className="number">{row.now}</span>
      <span className="sign">{SIGNS[row.kind]}</span>
      <span className="text">
        <Clipped text={row.code} at={LONGEST} />
      </span>
      {gutter}
    </div>
  );
}

export function Tally({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="tally">
      <span className="good">+{added}</span> <span className="bad">−{removed}</span>
    </span>
  );
}
