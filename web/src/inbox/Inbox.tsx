import { CheckCheck, Inbox as InboxIcon } from "lucide-react";
import { useEffect } from "react";
import { Link, useLocation } from "wouter";
import { useAllDrafts } from "../diff/drafts";
import { useAnswer } from "../engine/answers";
import { api, command } from "../engine/api";
import { useRecord, useVersion } from "../engine/mirror";
import type { Item } from "../engine/schema";
import { Boundary } from "../ui/Boundary";
import { Button } from "../ui/Button";
import { ask } from "../ui/dialogs";
import { count, spoken, unmarked } from "../ui/format";
import { useKeys } from "../ui/keys";
import { Empty, Unanswered } from "../ui/Notice";
import { Page } from "../ui/Page";
import { attempt } from "../ui/toasts";
import { ItemView } from "./ItemView";
import { KindIcon, useWaiting, withoutAnswers } from "./Waiting";

/** The item in view changes only by the owner's hand, so that no key answers what they have not seen. */
export function Inbox({ id }: { id?: string }) {
  const [, navigate] = useLocation();
  const version = useVersion("decisions", "alerts", "submissions", "checks");
  const { data: details, refusal } = useAnswer("inbox", () => api.GET("/api/inbox"), version);
  const waiting = useWaiting();
  const at = waiting.findIndex((each) => each.id === id);
  const item = at < 0 ? undefined : details?.find((each) => each.id === id);
  const go = (to?: { id: string }) =>
    navigate(to ? `/inbox/${to.id}` : "/inbox", { replace: true });
  const step = (by: number) => () => go(waiting[at + by] ?? waiting[Math.max(at, 0)]);
  useKeys({ j: step(1), k: step(-1) }, true);

  // Unless the owner has gone elsewhere while the answer was on its way.
  const moveOn = () =>
    location.pathname === `/inbox/${id}` && go(waiting[at + 1] ?? waiting[at - 1]);

  const first = waiting[0]?.id;
  useEffect(() => {
    if (!id && first) navigate(`/inbox/${first}`, { replace: true });
    document.querySelector(".inbox-list [aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [id, first, navigate]);

  const drafts = useAllDrafts();
  const plain = details?.filter((each) => each.flawless && !drafts[each.issue ?? ""]) ?? [];
  const tools = plain.length > 1 && (
    <Button icon={CheckCheck} onClick={() => mergeAll(plain, () => go())}>
      Merge the {plain.length} unflagged…
    </Button>
  );
  return (
    <Page title="Inbox" tools={tools}>
      {waiting.length > 0 && (
        <nav className="inbox-list" aria-label="Waiting for you">
          {waiting.map((each) => (
            <Link
              key={each.id}
              href={`/inbox/${each.id}`}
              replace
              className="entry"
              aria-current={each.id === id ? "page" : undefined}
            >
              <KindIcon item={each} />
              <div className="grow">
                <span className="card-title">
                  <Headline item={each} />
                </span>
                <small>{[spoken(each.kind), each.issue].filter(Boolean).join(" · ")}</small>
              </div>
            </Link>
          ))}
        </nav>
      )}
      {item && (
        <Boundary
          key={item.id}
          fallback={
            <Empty
              icon={InboxIcon}
              title={`${item.id} could not be drawn`}
              text="`acc inbox` shows it."
            />
          }
        >
          <ItemView item={item} onAnswered={moveOn} />
        </Boundary>
      )}
      {at >= 0 && <Unanswered refusal={refusal} />}
      {at < 0 && (id && waiting.length ? <Closed id={id} /> : <Clear />)}
    </Page>
  );
}

/** A merge's own title starts with its commit, which tells little in a list. */
export function Headline({ item }: { item: Pick<Item, "kind" | "issue" | "title"> }) {
  const issue = useRecord("issues", item.issue);
  return (
    (["merge", "review"].includes(item.kind) && issue?.title) ||
    unmarked(withoutAnswers(item.title))
  );
}

function mergeAll(items: Item[], then: () => void) {
  ask({
    title: `Merge ${count(items.length, "issue")}?`,
    text: `${items.map((each) => each.issue).join(", ")} are reviewed, with no flags and no comments of yours. Each is checked again as it merges.`,
    confirm: "Merge them",
    async act() {
      for (const { id } of items) await attempt(() => command("decide", { id, approve: true }));
      then();
    },
  });
}

function Closed({ id }: { id: string }) {
  const decision = useRecord("decisions", id);
  const why = decision
    ? `It is ${decision.status}${decision.reason && `: ${decision.reason}`}.`
    : "";
  return (
    <Empty
      icon={CheckCheck}
      title={`${id} no longer waits for you`}
      text={`${why} Press \`J\` for the next.`}
    />
  );
}

function Clear() {
  return (
    <Empty
      icon={InboxIcon}
      title="Nothing needs you"
      text="Merges, questions and risky commands wait here, each with its evidence. Work that goes well asks only for its merge."
    >
      <Link href="/" className="button">
        See who is doing what
      </Link>
    </Empty>
  );
}
