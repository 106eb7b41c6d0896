import type { Window } from "../engine/schema";
import { when } from "../ui/format";
import { Meter } from "../ui/marks";

export function Quota({ windows }: { windows: Window[] }) {
  return (
    <div className="quota">
      {windows.map(({ name, used_percent: used, resets_at: resets }) => (
        <Meter
          key={name}
          label={name}
          percent={used}
          text={`${Math.round(used)}% used${resets ? `, resets ${when(resets)}` : ""}`}
        />
      ))}
    </div>
  );
}
