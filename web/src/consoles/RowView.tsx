import { FilePen, MessageCircleQuestion, Wrench } from "lucide-react";
import { memo, useMemo, useState } from "react";
import { DiffLine, Tally } from "../diff/DiffLine";
import { editRows } from "../diff/rows";
import { count, number, uncoloured, visible } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Badge, Mark } from "../ui/marks";
import { Notice } from "../ui/Notice";
import { Clipped, Code } from "../ui/Text";
import type { Row } from "./transcript";

const DIFF_LINES = 12;
const LONGEST_LINE = 3000;

/** A row that a search has `found` is shown whole. */
type Props<Kind = Row["kind"]> = {
  row: Row & { kind: Kind };
  worktree: string;
  found: boolean;
  live: boolean;
};

export const RowView = memo((props: Props) => {
  const { row, found } = props;
  switch (row.kind) {
    case "said":
      return <Markdown text={row.text} open={found} />;
    case "output":
      return row.text.length > LONGEST_LINE ? (
        <Code text={row.text} lines={6} open={found} />
      ) : (
        <pre className="muted">{uncoloured(row.text) || " "}</pre>
      );
    case "told":
      return <Code text={row.text} lines={4} open={found} />;
    case "question":
      return (
        <div className="notice warn">
          <MessageCircleQuestion role="img" aria-label="Question" />
          <div className="words">
            <Markdown text={row.text} />
          </div>
        </div>
      );
    case "failure":
      return <Notice tone="warn" text={row.text.slice(0, LONGEST_LINE)} />;
    case "command":
      return <Command {...props} row={row} />;
    case "edit":
      return <Edit {...props} row={row} />;
    case "tool":
      return (
        <details className="call" open={found}>
          <summary className="call-head muted">
            <Wrench aria-hidden />
            <span className="fixed">{row.tool.replace(/^mcp__acc__/, "")}</span>
            <code className="cut grow">
              {relative(row.text.slice(0, 300), props.worktree).replace(/^\{\}$/, "")}
            </code>
            {row.denied && <Badge tone="bad">Denied</Badge>}
          </summary>
          <Code text={row.text} lines={20} open={found} />
        </details>
      );
  }
});

function relative(path: string, worktree: string) {
  return visible(path.startsWith("/") ? (path.split(`/${worktree}/`).at(-1) as string) : path);
}

function Command({ row: { text, result, tests, denied }, found, live }: Props<"command">) {
  const code = result?.exit_code;
  return (
    <div className="call boxed">
      <div className="call-head">
        <span className="muted mono fixed">$</span>
        <pre className="grow">
          <Clipped text={text} at={found ? text.length : LONGEST_LINE} />
        </pre>
        {tests && (
          <Badge tone={tests.failed ? "bad" : tests.passed ? "good" : "unsure"}>
            {[
              tests.failed && `${number(tests.failed)} failed`,
              `${number(tests.passed)} passed`,
              tests.skipped && `${number(tests.skipped)} skipped`,
            ]
              .filter(Boolean)
              .join(", ")}
          </Badge>
        )}
        {denied ? (
          <Badge tone="bad">Denied</Badge>
        ) : result ? (
          <span className={`fixed small ${code ? "bad" : "muted"}`}>exit {code ?? "unknown"}</span>
        ) : (
          live && <Mark tone="busy" />
        )}
      </div>
      {result?.output?.trim() && (
        <Code text={result.output} lines={code ? 10 : 4} end open={found} />
      )}
    </div>
  );
}

function Edit({ row: { text, diff, cut, denied }, worktree, found }: Props<"edit">) {
  const [whole, setWhole] = useState(false);
  const rows = useMemo(() => editRows(diff ?? ""), [diff]);
  const shown = whole || found ? rows : rows.slice(0, DIFF_LINES);
  const tally = (kind: string) => rows.filter((each) => each.kind === kind).length;
  return (
    <div className="call boxed">
      <div className="call-head">
        <FilePen role="img" aria-label="Edit" className="muted" />
        <code className="grow">{relative(text, worktree)}</code>
        {denied && <Badge tone="bad">Denied</Badge>}
        {cut && <Badge>Cut short</Badge>}
        {rows.length > 0 && <Tally added={tally("add")} removed={tally("del")} />}
      </div>
      {shown.map((row, index) => (
        <DiffLine key={index} row={row} />
      ))}
      {shown.length < rows.length && (
        <button type="button" className="more" onClick={() => setWhole(true)}>
          Show all {count(rows.length, "line")}
        </button>
      )}
    </div>
  );
}
