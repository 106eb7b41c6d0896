import type { Issue } from "../engine/schema";

const texts = new WeakMap<Issue, string>();

/** A test for issues whose key, title or labels hold every word typed. */
export function matching(query: string) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (issue: Issue) =>
    words.every((word) => {
      if (!texts.has(issue)) {
        texts.set(issue, `${issue.id} ${issue.title} ${issue.labels.join(" ")}`.toLowerCase());
      }
      return texts.get(issue)?.includes(word);
    });
}
