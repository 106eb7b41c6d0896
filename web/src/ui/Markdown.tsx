/** Markdown as React elements. It has no HTML, and loads nothing. */

import MarkdownIt, { type Token } from "markdown-it";
import { createContext, createElement, memo, type ReactNode, use } from "react";
import { visible } from "./format";
import { Code, Outside } from "./Text";

const LONGEST = 30_000;
const DEEPEST = 20;
const MOST_PARTS = 5000;

// A reference's definition would be text that is never shown.
const parser = new MarkdownIt({ breaks: true, maxNesting: DEEPEST }).disable("reference");

parser.inline.ruler.before("link", "wikilink", (state, silent) => {
  const rest = state.env.wiki ? state.src.slice(state.pos, state.posMax) : "";
  const [whole, inside = ""] = /^!?\[\[([^[\]\n]{1,500})\]\]/.exec(rest) ?? [];
  if (!whole) return false;
  if (!silent) state.push("wikilink", "", 0).content = inside;
  state.pos += whole.length;
  return true;
});

/** Draws a link to another note. Without it, only the link's words show. */
export const Wikilinks = createContext((_target: string, words: ReactNode) => words);

function Wikilink({ target, children }: { target: string; children?: ReactNode }) {
  return use(Wikilinks)(target, children);
}

type Props = { text: string; open?: boolean; wiki?: boolean };

export const Markdown = memo(({ text, open, wiki }: Props) => {
  if (text.length > LONGEST) return <Code text={text} lines={60} open={open} />;
  const tokens = parser.parse(text, { wiki });
  const parts = tokens.reduce((sum, token) => sum + 1 + (token.children?.length ?? 0), 0);
  // What lies deeper is dropped by the parser.
  const isWhole = tokens.every((token) => token.level < DEEPEST - 1);
  if (parts > MOST_PARTS || !isWhole) return <Code text={text} lines={60} open={open} />;
  return createElement("div", { className: "markdown" }, ...draw(tokens));
});

function draw(tokens: Token[]): ReactNode[] {
  const open: [Token | null, ReactNode[]][] = [[null, []]];
  for (const token of tokens) {
    if (token.hidden) continue;
    if (token.nesting === 1 && open.length < 2 * DEEPEST) open.push([token, []]);
    else if (token.nesting === 0)
      open
        .at(-1)?.[1]
        .push(
          ...(token.type === "inline" ? draw(token.children ?? []) : [leaf(token)].filter(Boolean)),
        );
    else if (token.nesting === -1 && open.at(-1)?.[0]?.level === token.level) {
      const [opener, children] = open.pop() as [Token, ReactNode[]];
      open.at(-1)?.[1].push(parent(opener, children));
    }
  }
  return open.flatMap(([, children]) => children);
}

function parent(token: Token, children: ReactNode[]) {
  if (token.tag === "a") {
    const href = String(token.attrGet("href"));
    if (/^[^:]+\.md(#|$)/i.test(href))
      return createElement(Wikilink, { target: parser.normalizeLinkText(href) }, ...children);
    return createElement(Outside, { href, words: String(children[0]) }, ...children);
  }
  // The page has headings of its own.
  if (token.type === "heading_open")
    return createElement("p", { className: "heading", "data-level": token.tag }, ...children);
  const [first, ...rest] = children;
  const box = token.tag === "li" && typeof first === "string" && /^\[([ xX])\] (.*)/s.exec(first);
  if (box)
    return createElement(
      "li",
      { className: "task" },
      box[1] === " " ? "☐ " : "☑ ",
      box[2],
      ...rest,
    );
  return createElement(token.tag, { start: token.attrGet("start") ?? undefined }, ...children);
}

function leaf(token: Token): ReactNode {
  const text = visible(token.content);
  switch (token.type) {
    case "softbreak":
    case "hardbreak":
    case "hr":
      return createElement(token.tag);
    case "code_inline":
      return createElement("code", null, text);
    case "fence":
    case "code_block":
      return createElement("pre", null, text.trimEnd());
    case "wikilink": {
      const [target = "", words] = token.content.split(/\\?\|/);
      return createElement(Wikilink, { target }, visible(words || target));
    }
    case "image":
      return createElement(Outside, { href: String(token.attrGet("src")) }, `[image: ${text}]`);
    default:
      return text;
  }
}
