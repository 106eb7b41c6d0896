import type { TestReport } from "../engine/schema";
import { count, number } from "../ui/format";
import { Mark, type Tone } from "../ui/marks";
import { Section } from "../ui/Page";
import { Code, Words } from "../ui/Text";

type List = Exclude<keyof TestReport, "more" | "note">;

const LISTS: Record<List, [Tone, string]> = {
  removed: ["warn", "Removed"],
  skipped: ["warn", "Newly skipped"],
  broken: ["warn", "The old version fails on the new code"],
  proving: ["good", "Failed before, passes after"],
  not_proving: ["none", "New or changed, and passed before too"],
  renamed: ["none", "Renamed or moved"],
};

/** What the change does to the tests, and which of them prove it. */
export function Tests({ report }: { report: TestReport }) {
  const lists = (Object.keys(LISTS) as List[]).filter((name) => report[name].length);
  if (!lists.length && !report.note) return null;
  return (
    <Section title="Tests">
      <ul className="panel tests">
        {lists.map((name) => (
          <li key={name} className="entry">
            <Mark tone={LISTS[name][0]} />
            <div className="grow">
              {LISTS[name][1]} <span className="muted">({number(report[name].length)})</span>
              <Code text={report[name].join("\n")} lines={3} />
            </div>
          </li>
        ))}
        {(report.note || report.more > 0) && (
          <li className="entry muted small">
            <Words
              text={`${report.note} ${report.more ? `${count(report.more, "more test")} did not fit these lists.` : ""}`}
            />
          </li>
        )}
      </ul>
    </Section>
  );
}
