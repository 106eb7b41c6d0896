import { useState } from "react";
import { api } from "../engine/api";
import type { StackView } from "../engine/schema";
import { visible } from "../ui/format";
import { Refused } from "../ui/Notice";
import { Scroll } from "../ui/Page";
import { useWatched } from "./answers";

export function Logs({ stack: { id, services } }: { stack: StackView }) {
  const [service, setService] = useState("");
  const { data, refusal } = useWatched(`${id} ${service}`, () =>
    api.GET("/api/stacks/{id}/logs", { params: { path: { id }, query: { service } } }),
  );
  return (
    <div className="stack-logs">
      {services.length > 1 && (
        <select
          aria-label="Service"
          value={service}
          onChange={(event) => setService(event.target.value)}
        >
          <option value="">All services</option>
          {services.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      <Refused refusal={refusal} />
      <Scroll label={`The log of ${id}`}>
        <pre>{data ? visible(data.text) || "Nothing has been printed." : "Reading…"}</pre>
      </Scroll>
    </div>
  );
}
