import type { ReactNode } from "react";
import { visible } from "../ui/format";
import type { HunkRow } from "./rows";
import "./diff.css";

const SIGNS = { add: "+", del: "−", same: " " };
const LONGEST = 5000;

/** `gutter` lies over the line's numbers. */
export function DiffLine({ row, gutter }: { row: HunkRow; gutter?: ReactNode }) {
  if (row.kind === "gap") return <div className="diff-line gap">{row.code}</div>;
  const over = row.code.length - LONGEST;
  return (
    <div className={`diff-line ${row.kind}`}>
      <span className="number old">{row.old}</span>
      <span className="number">{row.now}</span>
      <span className="sign">{SIGNS[row.kind]}</span>
      <span className="text">
        {visible(row.code.slice(0, LONGEST))}
        {over > 0 && <b className="warn"> and {over} more characters</b>}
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
