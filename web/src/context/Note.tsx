import { type ReactNode, useEffect, useRef } from "react";
import { Link } from "wouter";
import { useAnswer } from "../engine/answers";
import { api } from "../engine/api";
import { mirror } from "../engine/mirror";
import type { ContextText } from "../engine/schema";
import { IssueLink } from "../issues/IssueLink";
import { visible } from "../ui/format";
import { Markdown, Wikilinks } from "../ui/Markdown";
import { Badge } from "../ui/marks";
import { Unanswered } from "../ui/Notice";
import { Scroll, Section, useQuery } from "../ui/Page";

const APART = ["title", "tags", "tag"];

/** Obsidian leaves punctuation out of a link to a heading. */
const bare = (heading: string) => heading.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

export function Note({ path, stamp }: { path: string; stamp: string }) {
  const ask = () => api.GET("/api/context/text", { params: { query: { name: `note:${path}` } } });
  const { data: note, refusal } = useAnswer(path, ask, stamp);
  return note ? <Read key={path} note={note} /> : <Unanswered refusal={refusal} />;
}

function Read({ note }: { note: ContextText }) {
  const query = useQuery();
  const heading = query.get("heading");
  const article = useRef<HTMLElement>(null);
  useEffect(() => {
    const headings = [...(article.current?.querySelectorAll(".heading") ?? [])];
    if (heading)
      headings.find((each) => bare(each.textContent) === bare(heading))?.scrollIntoView();
  }, [heading]);

  function link(target: string, words: ReactNode) {
    const [name = "", ...headings] = target.split("#");
    const found = note.links?.find((each) => each.target === name.trim());
    const path = name.trim() ? found?.path : note.name;
    return path ? (
      <Link href={query.href({ note: path, heading: headings.at(-1) ?? "" })} className="link">
        {words}
      </Link>
    ) : (
      <span className="unresolved" title="No such note can be read">
        {words}
      </span>
    );
  }
  const properties = Object.entries(note.properties ?? {}).filter(([key]) => !APART.includes(key));
  const [first = "", ...rest] = note.text.trimStart().split("\n");
  const opensWithTitle = first.startsWith("# ") && bare(first) === bare(note.title ?? "");
  return (
    <Scroll label="Note">
      <article className="prose reading" ref={article}>
        <header className="stack">
          <code className="muted path">{visible(note.name)}</code>
          <h2 className="title">{visible(note.title ?? "")}</h2>
          {!!(properties.length || note.tags?.length) && (
            <dl className="front-matter">
              {properties.map(([key, values]) => (
                <Property key={key} name={key}>
                  {key === "issue" && mirror.find("issues", String(values)) ? (
                    <IssueLink id={String(values)} />
                  ) : (
                    values.map((value) => {
                      const [, target, words] = /^\[\[([^|]+)\|?(.*)\]\]$/.exec(value) ?? [];
                      const text = visible(words || target || value);
                      return <span key={value}>{target ? link(target, text) : text}</span>;
                    })
                  )}
                </Property>
              ))}
              {!!note.tags?.length && (
                <Property name="tags">
                  {note.tags.map((tag) => (
                    <Link key={tag} href={query.href({ q: tag, note: "", heading: "" })}>
                      <Badge>{visible(tag)}</Badge>
                    </Link>
                  ))}
                </Property>
              )}
            </dl>
          )}
        </header>
        <Wikilinks value={link}>
          <Markdown text={opensWithTitle ? rest.join("\n") : note.text} open wiki />
        </Wikilinks>
        {!!note.backlinks?.length && (
          <Section title={note.more_backlinks ? "Linked from, among others" : "Linked from"}>
            <div className="panel">
              {note.backlinks.map((path) => (
                <Link key={path} href={query.href({ note: path, heading: "" })} className="entry">
                  {visible(path.slice(0, -".md".length))}
                </Link>
              ))}
            </div>
          </Section>
        )}
      </article>
    </Scroll>
  );
}

function Property({ name, children }: { name: string; children: ReactNode }) {
  return (
    <>
      <dt className="muted cut">{visible(name)}</dt>
      <dd className="cluster">{children}</dd>
    </>
  );
}
