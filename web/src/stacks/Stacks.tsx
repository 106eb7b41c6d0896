import { Container } from "lucide-react";
import { api } from "../engine/api";
import { Empty, Unanswered } from "../ui/Notice";
import { Page, Scroll } from "../ui/Page";
import { useWatched } from "./answers";
import { StackCard } from "./StackCard";
import "./stacks.css";

export function Stacks() {
  const { data, refusal } = useWatched("stacks", () => api.GET("/api/stacks"));
  return (
    <Page title="Stacks">
      {data?.stacks.length === 0 ? (
        <Empty
          icon={Container}
          title="No Compose file yet"
          text="Add `compose.yaml` to your checkout, and run its services here: on the proved tip, and on each issue's work, with ports that never clash."
        />
      ) : (
        <Scroll label="Stacks">
          <Unanswered refusal={refusal} />
          <div className="prose stacks">
            {data?.stacks.map((stack) => (
              <StackCard key={stack.id} stack={stack} />
            ))}
          </div>
        </Scroll>
      )}
    </Page>
  );
}
