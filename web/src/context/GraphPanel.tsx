import { Search, Waypoints } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "wouter";
import { useAnswer } from "../engine/answers";
import { api } from "../engine/api";
import { useVersion } from "../engine/mirror";
import type { GraphAnswer, GraphPlace, GraphStanding, GraphSymbol } from "../engine/schema";
import { Button } from "../ui/Button";
import { capital, count, number, visible } from "../ui/format";
import { Badge, type Tone } from "../ui/marks";
import { Empty, Notice, Refused, Unanswered } from "../ui/Notice";
import { Scroll, useQuery, When } from "../ui/Page";
import "./graph.css";

/** The end of a refresh changes no record. */
const LOOK_EVERY = 1000;
const BUDGET = 24_000;
const FOLDED = 6;
const STATES: Partial<Record<GraphStanding["state"], [Tone, string]>> = {
  current: ["good", "Up to date"],
  refreshing: ["busy", "Refreshing"],
  paused: ["warn", "Paused"],
  failed: ["bad", "Failed"],
};

export function GraphPanel() {
  const version = useVersion("projects", "alerts");
  const {
    data: standing,
    refusal,
    refresh,
  } = useAnswer("graph", () => api.GET("/api/graph"), version);
  const isRefreshing = standing?.state === "refreshing";
  useEffect(() => {
    if (!isRefreshing) return;
    const timer = setInterval(refresh, LOOK_EVERY);
    return () => clearInterval(timer);
  }, [isRefreshing, refresh]);
  if (!standing) return <Unanswered refusal={refusal} />;
  if (!standing.edition) {
    const title = isRefreshing ? "Reading the code" : "No code graph";
    return <Empty icon={Waypoints} title={title} text={standing.problem || standing.text} />;
  }
  const { files, symbols, links, began } = standing.edition;
  const [tone, label] = STATES[standing.state] ?? [];
  return (
    <Scroll label="Code graph">
      <div className="prose">
        <div className="stack">
          <div className="cluster">
            <Badge tone={tone}>{label}</Badge>
            <span className="grow">{standing.text}</span>
          </div>
          <p className="muted">
            {count(symbols, "symbol")} and {count(links, "link")} in {count(files, "file")}, read{" "}
            <When epoch={began} />
          </p>
          {standing.problem && <Notice tone="warn" text={standing.problem} />}
        </div>
        <Asking stamp={began} />
      </div>
    </Scroll>
  );
}

function Asking({ stamp }: { stamp: number }) {
  const address = useQuery();
  const q = address.get("q");
  const [text, setText] = useState(q);
  useEffect(() => setText(q), [q]);
  const params = { query: { q, budget: BUDGET } };
  const { data, refusal } = useAnswer(
    q || null,
    () => api.GET("/api/graph/query", { params }),
    stamp,
  );
  function submit(event: React.SyntheticEvent) {
    event.preventDefault();
    address.set({ q: text.trim() });
  }
  return (
    <div className="stack">
      <form className="cluster" onSubmit={submit}>
        <input
          className="grow"
          type="search"
          aria-label="Name or question"
          placeholder="A function, Class.method, a file, or a question"
          maxLength={500}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <Button type="submit" icon={Search}>
          Find
        </Button>
      </form>
      <Refused refusal={refusal} />
      {!q && (
        <p className="muted">
          See where merged code is defined, and what calls it. Agents ask the same graph.
        </p>
      )}
      {data && <Finds key={q} answer={data} />}
    </div>
  );
}

function Finds({ answer: { finds, remark } }: { answer: GraphAnswer }) {
  return (
    <>
      {remark && <Notice tone="info" text={remark} />}
      {finds.symbols.map((symbol, index) => (
        <Found key={index} symbol={symbol} />
      ))}
    </>
  );
}

function Found({ symbol }: { symbol: GraphSymbol }) {
  const [isWhole, setWhole] = useState(false);
  return (
    <article className="panel graph-symbol">
      <header className="entry">
        <div className="grow">
          <h2 className="mono">{visible(symbol.name)}</h2>
          {symbol.kind !== "file" && <small className="mono">{where(symbol)}</small>}
          {symbol.doc && <p>{visible(symbol.doc)}</p>}
        </div>
        <Badge>{symbol.kind}</Badge>
      </header>
      {symbol.relations.map(({ title, total, places }) => {
        const shown = isWhole ? places : places.slice(0, FOLDED);
        const rest = `and ${number(total - shown.length)} more`;
        return (
          <div key={title} className="entry">
            <h3 className="muted">{capital(title)}</h3>
            <ul className="grow">
              {shown.map((place, index) => (
                <Place key={index} place={place} />
              ))}
              {shown.length < places.length ? (
                <li>
                  <button type="button" className="more" onClick={() => setWhole(true)}>
                    {rest}
                  </button>
                </li>
              ) : (
                total > shown.length && <li className="muted">{rest}</li>
              )}
            </ul>
          </div>
        );
      })}
    </article>
  );
}

function Place({ place }: { place: GraphPlace }) {
  const { name, file } = place;
  const href = useQuery().href({ q: file && file !== name ? `${file}:${name}` : name });
  return (
    <li>
      <Link href={href} className="mono">
        {visible(name)}
      </Link>
      {place.inferred && <small className="muted">inferred</small>}
      <span className="mono muted">{file === name ? `line ${place.line}` : where(place)}</span>
    </li>
  );
}

function where({ file, line }: { file: string; line: number }) {
  return file ? `${visible(file)}:${line}` : "not in the graph";
}
