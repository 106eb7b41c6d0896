import type { CriterionResult } from "../engine/schema";
import { capital } from "../ui/format";
import { Mark } from "../ui/marks";
import { Section } from "../ui/Page";
import { Words } from "../ui/Text";

export function Criteria({ results }: { results: CriterionResult[] }) {
  return (
    <Section title="Criteria">
      <ul className="panel">
        {results.map((result, index) => (
          <li key={index} className="entry">
            <Mark tone={result.met === null ? "none" : result.met ? "good" : "bad"} />
            <div className="grow">
              <Words text={result.text} />
              <small>
                <Words text={howMet(result)} />
              </small>
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function howMet({ met, by, source, note }: CriterionResult) {
  if (met === null) return capital(note) || "Not judged yet";
  const who = { check: "by a check", owner: "you say", review: `says ${source}`, "": "" }[by];
  return `${met ? "Met" : "Not met"}, ${who}${note && `: ${note}`}`;
}
