import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useAnswer } from "../engine/answers";
import { api } from "../engine/api";
import { useTable, useVersion } from "../engine/mirror";
import type { Total, Used } from "../engine/schema";
import { IssueLink } from "../issues/IssueLink";
import { Options } from "../ui/Field";
import { amount, clock, day, money, number } from "../ui/format";
import { Empty, Unanswered } from "../ui/Notice";
import { Page, Scroll, Section, Tabs, useQuery } from "../ui/Page";
import { Chart } from "./Chart";
import { Quota } from "./Quota";
import "./usage.css";

const SPANS = {
  "24h": { label: "24 hours", days: 1, by: "hour" },
  "7d": { label: "7 days", days: 7, by: "day" },
  "30d": { label: "30 days", days: 30, by: "day" },
  "1y": { label: "Year", days: 365, by: "week" },
} as const;
const MEASURES = {
  tokens: {
    label: "Tokens",
    of: (each: Total) => each.input_tokens + each.output_tokens,
    format: amount,
  },
  runs: { label: "Runs", of: (each: Total) => each.runs, format: number },
  billed: { label: "Billed", of: (each: Total) => each.billed, format: money },
  list_price: { label: "List price", of: (each: Total) => each.list_price, format: money },
};
const ROWS_SHOWN = 15;

type Measure = (typeof MEASURES)[keyof typeof MEASURES];

export function Usage() {
  const query = useQuery();
  const span = SPANS[query.get("span") as keyof typeof SPANS] ?? SPANS["7d"];
  const ask = () =>
    api.GET("/api/usage", {
      params: { query: { since: Date.now() / 1000 - span.days * 86400, by: span.by } },
    });
  const { data, refusal } = useAnswer(span.label, ask, useVersion("runs"));
  const tabs = Object.entries(SPANS).map(([name, each]) => ({
    label: each.label,
    href: query.href({ span: name }),
    current: each === span,
  }));
  return (
    <Page title="Usage" tools={<Tabs label="Period" tabs={tabs} />}>
      <Unanswered refusal={refusal} />
      {data?.total.runs === 0 && (
        <Empty
          icon={ChartColumn}
          title="No runs in this period"
          text="Tokens, cost and quota show here by agent, model and issue. An idle project spends nothing."
        >
          <Link href="/" className="button">
            Give an agent an issue
          </Link>
        </Empty>
      )}
      {data && data.total.runs > 0 && (
        <Report used={data} label={data.by === "hour" ? clock : day} />
      )}
    </Page>
  );
}

function Report({ used, label }: { used: Used; label(epoch: number): string }) {
  const query = useQuery();
  const name =
    query.get("measure") in MEASURES
      ? query.get("measure")
      : MEASURES.tokens.of(used.total)
        ? "tokens"
        : "runs";
  const measure = MEASURES[name as keyof typeof MEASURES];
  const agents = Object.keys(used.agents).sort();
  const logins = useTable("logins").filter((login) => login.windows.length);
  const bars = used.series.map((period) => ({
    label: label(period.start),
    parts: agents.map((agent) => (period.agents[agent] ? measure.of(period.agents[agent]) : 0)),
  }));
  const choice = (
    <select
      aria-label="Measure"
      className="filter"
      value={name}
      onChange={(event) => query.set({ measure: event.target.value })}
    >
      <Options
        of={Object.fromEntries(Object.entries(MEASURES).map(([key, each]) => [key, each.label]))}
      />
    </select>
  );
  return (
    <Scroll label="Usage report">
      <div className="prose wide">
        <div className="figures">
          {Object.values(MEASURES).map((each) => (
            <div key={each.label}>
              {each.label} <b>{each.format(each.of(used.total))}</b>
            </div>
          ))}
        </div>
        <Section title="Over time" aside={choice}>
          <Chart title={measure.label} series={agents} bars={bars} format={measure.format} />
        </Section>
        {logins.length > 0 && (
          <Section title="Quota">
            <div className="panel">
              {logins.map((login) => (
                <div key={login.id} className="entry">
                  <span className="grow">{login.id}</span>
                  <Quota windows={login.windows} />
                </div>
              ))}
            </div>
          </Section>
        )}
        <Totals title="Agent" totals={used.agents} measure={measure} />
        <Totals title="Model" totals={used.models} measure={measure} />
        <Totals
          title="Issue"
          totals={used.issues}
          measure={measure}
          draw={(key) => <IssueLink id={key} />}
        />
      </div>
    </Scroll>
  );
}

type TotalsProps = {
  title: string;
  totals: Record<string, Total>;
  measure: Measure;
  draw?(name: string): ReactNode;
};

function Totals({ title, totals, measure, draw }: TotalsProps) {
  const rows = Object.entries(totals).sort(([, a], [, b]) => measure.of(b) - measure.of(a));
  return (
    <div className="panel">
      <table className="totals">
        <thead>
          <tr>
            <th>
              {rows.length > ROWS_SHOWN
                ? `${title}, the top ${ROWS_SHOWN} of ${number(rows.length)}`
                : title}
            </th>
            {["Runs", "In", "Cached", "Out", "Billed", "List price"].map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, ROWS_SHOWN).map(([name, total]) => (
            <tr key={name}>
              <td className="cut">{draw ? draw(name) : name}</td>
              <td>{number(total.runs)}</td>
              <td>{amount(total.input_tokens)}</td>
              <td>{amount(total.cached_tokens)}</td>
              <td>{amount(total.output_tokens)}</td>
              <td>{money(total.billed)}</td>
              <td>{money(total.list_price)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
