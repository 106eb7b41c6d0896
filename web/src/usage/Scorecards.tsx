import { Award } from "lucide-react";
import { useAnswer } from "../engine/answers";
import { api } from "../engine/api";
import { useVersion } from "../engine/mirror";
import type { Scorecard } from "../engine/schema";
import { amount, count, number, span } from "../ui/format";
import { hueOf } from "../ui/marks";
import { Empty, Unanswered } from "../ui/Notice";
import { Page, Scroll, Tabs, useQuery } from "../ui/Page";
import "./usage.css";

type Figure = {
  title: string;
  help: string;
  of(card: Scorecard): number | null;
  format(value: number, card: Scorecard): string;
  /** What fills the bar. With none, the largest value does. */
  full?: number;
};

const share = (part: number, whole: number) => (whole ? part / whole : null);
const FIGURES: Figure[] = [
  {
    title: "First-pass rate",
    help: "Merged with nothing sent back. Higher is better.",
    of: (card) => card.first_pass_rate,
    format: (rate, card) => `${Math.round(rate * 100)}% of ${number(card.judged)}`,
    full: 1,
  },
  {
    title: "Contradicted claims",
    help: "What it said, against what we saw.",
    of: (card) => share(card.contradicted, card.claims),
    format: (_, card) => `${number(card.contradicted)} of ${number(card.claims)}`,
    full: 1,
  },
  {
    title: "Flagged handoffs",
    help: "Such as for weakened tests.",
    of: (card) => share(card.flagged, card.handoffs),
    format: (_, card) => `${number(card.flagged)} of ${number(card.handoffs)}`,
    full: 1,
  },
  {
    title: "Review rounds",
    help: "For each merged issue. 1 is the least.",
    of: (card) => card.review_rounds,
    format: (n) => n.toFixed(1),
  },
  {
    title: "Merged",
    help: "Of the issues that it worked on.",
    of: (card) => share(card.merged, card.issues),
    full: 1,
    format: (_, card) => `${number(card.merged)} of ${number(card.issues)}`,
  },
  {
    title: "Reverts",
    help: "Its merges that you undid.",
    of: (card) => card.reverts,
    format: (n) => number(n),
  },
  {
    title: "Time",
    help: "Of its runs, for each merged issue.",
    of: (card) => card.seconds_per_merged,
    format: span,
  },
  {
    title: "Tokens",
    help: "For each merged issue.",
    of: (card) => card.tokens_per_merged,
    format: (n) => amount(n),
  },
];
const DAYS = [
  ["", "All time"],
  ["30", "30 days"],
  ["7", "7 days"],
] as const;

export function Scorecards() {
  const query = useQuery();
  const [days, by] = [
    query.get("days"),
    query.get("by") === "models" ? "models" : "agents",
  ] as const;
  const since = () => (Number(days) ? Date.now() / 1000 - Number(days) * 86400 : undefined);
  const ask = () => api.GET("/api/scorecards", { params: { query: { since: since() } } });
  const { data, refusal } = useAnswer(days, ask, useVersion("submissions", "changes"));
  const cards = Object.entries(data?.[by] ?? {});
  const tools = (
    <Tabs
      label="Period"
      tabs={DAYS.map(([value, label]) => ({
        label,
        href: query.href({ days: value }),
        current: value === days,
      }))}
    />
  );
  const bar = (
    <Tabs
      label="Whose"
      tabs={[
        { label: "Agents", href: query.href({ by: "" }), current: by === "agents" },
        { label: "Models", href: query.href({ by: "models" }), current: by === "models" },
      ]}
    />
  );
  return (
    <Page title="Scorecards" tools={tools} bar={bar}>
      <Unanswered refusal={refusal} />
      {data && !cards.length && (
        <Empty
          icon={Award}
          title="No work to score yet"
          text="Once agents hand work off, this shows how it fared: from the evidence, and never from what they say."
        />
      )}
      {cards.length > 0 && (
        <Scroll label="Scorecards">
          <div className="prose wide">
            <div className="scores">
              {FIGURES.map((figure) => (
                <Bars key={figure.title} figure={figure} cards={cards} />
              ))}
            </div>
            <p className="muted">
              From the log alone, for {count(cards.length, by.slice(0, -1))}. How hard an issue was
              is not weighed.
            </p>
          </div>
        </Scroll>
      )}
    </Page>
  );
}

function Bars({ figure, cards }: { figure: Figure; cards: [string, Scorecard][] }) {
  const full = figure.full ?? (Math.max(...cards.map(([, card]) => figure.of(card) ?? 0)) || 1);
  return (
    <figure className="chart score" aria-label={figure.title}>
      <figcaption>
        <b>{figure.title}</b>
        <span className="muted small">{figure.help}</span>
      </figcaption>
      {cards.map(([name, card]) => {
        const value = figure.of(card);
        return (
          <p key={name}>
            <span className="cut" title={name}>
              {name}
            </span>
            <span className="lane">
              <i style={{ width: `${(100 * (value ?? 0)) / full}%`, ...hueOf(name) }} />
            </span>
            <span className="key">{value === null ? "No data" : figure.format(value, card)}</span>
          </p>
        );
      })}
    </figure>
  );
}
