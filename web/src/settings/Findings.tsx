import { Mark, type Tone } from "../ui/marks";
import { Words } from "../ui/Text";

export type Finding = { status: string; topic?: string; text: string };

const TONES: Record<string, Tone> = {
  ok: "good",
  passed: "good",
  missing: "bad",
  failed: "bad",
  error: "warn",
  warning: "warn",
};

export function Findings({ findings }: { findings: Finding[] }) {
  return (
    <ul className="panel findings">
      {findings.map(({ status, topic, text }, index) => (
        <li key={index} className="entry">
          <span role="img" aria-label={status} className="fixed">
            <Mark tone={TONES[status] ?? "none"} />
          </span>
          {topic && <span className="actor">{topic}</span>}
          <Words text={text} />
        </li>
      ))}
    </ul>
  );
}
