import { Sunrise } from "lucide-react";
import { useRef } from "react";
import { Link } from "wouter";
import { useAnswer } from "../engine/answers";
import { api } from "../engine/api";
import { useVersion } from "../engine/mirror";
import type { Digest as Summary } from "../engine/schema";
import { issuePath, KeyLink } from "../issues/IssueLink";
import { type State, StateIcon } from "../issues/states";
import { amount, count, money, number, unmarked, when } from "../ui/format";
import { Empty, Unanswered } from "../ui/Notice";
import { Page, Scroll, Section, Tabs, useQuery, When } from "../ui/Page";
import { Words } from "../ui/Text";

const SPANS = { "": "Since you left", 12: "12 hours", 24: "24 hours", 168: "7 days" };
const PARTS = {
  waiting: "Waiting for you",
  stuck: "Stuck",
  merged: "Merged",
  reported: "Done with a report",
  unreleased: "Awaiting release",
  under_way: "Under way",
  filed: "New issues",
} as const;
const SHOWN = 50;

export function Digest() {
  const query = useQuery();
  const hours = query.get("hours");
  // It stays put while the page is open, although the owner is back and at work.
  const left = useRef<number>(undefined);
  const since = () => (Number(hours) ? Date.now() / 1000 - Number(hours) * 3600 : left.current);
  const ask = () => api.GET("/api/digest", { params: { query: { since: since() } } });
  const { data, refusal } = useAnswer(hours, ask, useVersion("submissions", "decisions", "alerts"));
  if (!hours) left.current ??= data?.since;
  const tabs = Object.entries(SPANS).map(([value, label]) => ({
    label,
    href: query.href({ hours: value }),
    current: value === hours,
  }));
  tabs.unshift(...tabs.splice(-1));
  return (
    <Page title="Digest" tools={<Tabs label="Period" tabs={tabs} />}>
      <Unanswered refusal={refusal} />
      {data && <Told digest={data} />}
    </Page>
  );
}

function Told({ digest }: { digest: Summary }) {
  const parts = (Object.keys(PARTS) as (keyof typeof PARTS)[]).filter(
    (part) => digest[part].length,
  );
  const { usage, incidents } = digest;
  if (!parts.length && !incidents.length) {
    return (
      <Empty
        icon={Sunrise}
        title="Nothing has happened"
        text="Queue a night's work and walk away. This page then tells you what merged, what is stuck and what it cost."
      />
    );
  }
  const used = [
    count(usage.runs, "run"),
    `${amount(usage.input_tokens + usage.output_tokens)} tokens`,
    `${money(usage.billed)} billed`,
  ];
  return (
    <Scroll label="What has happened">
      <div className="prose">
        <div>
          <h2 className="title">Since {digest.since ? when(digest.since) : "the start"}</h2>
          <p className="muted">{used.join(" · ")}</p>
        </div>
        {parts.map((part) => (
          <Section key={part} title={`${PARTS[part]}: ${number(digest[part].length)}`}>
            <div className="panel">
              {digest[part].slice(0, SHOWN).map((line, index) => (
                <Link key={index} href={issuePath(line.issue)} className="entry">
                  <StateIcon state={line.state as State} />
                  <span className="key">{line.issue}</span>
                  <div className="grow">
                    {line.title}
                    <small>
                      <Words text={unmarked(line.text)} />
                    </small>
                  </div>
                </Link>
              ))}
              {digest[part].length > SHOWN && (
                <Link href="/issues" className="entry more">
                  The other {number(digest[part].length - SHOWN)} are in Issues
                </Link>
              )}
            </div>
          </Section>
        ))}
        {incidents.length > 0 && (
          <Section title="On the way">
            <ol className="timeline">
              {incidents.slice(-SHOWN).map(({ time, issue, text }, index) => (
                <li key={index} className="entry">
                  <span className="key">
                    <When epoch={time} />
                  </span>
                  {issue && <KeyLink id={issue} />}
                  <Words text={text} />
                </li>
              ))}
            </ol>
          </Section>
        )}
      </div>
    </Scroll>
  );
}
