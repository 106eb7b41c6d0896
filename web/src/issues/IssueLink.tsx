import type { ComponentProps, ReactNode } from "react";
import { Link } from "wouter";
import { useRecord } from "../engine/mirror";
import { StateIcon } from "./states";

export const issuePath = (key: string) => `/issues/${encodeURIComponent(key)}`;

export function KeyLink({ id, tabIndex }: { id: string; tabIndex?: number }) {
  return (
    <Link href={issuePath(id)} className="key hoverable" tabIndex={tabIndex}>
      {id}
    </Link>
  );
}

type Props = ComponentProps<"a"> & { id: string; children?: ReactNode };

/** One line: state, key and title, and then any children. */
export function IssueLink({ id, children, ...rest }: Props) {
  const issue = useRecord("issues", id);
  return (
    <Link href={issuePath(id)} className="issue-line" {...rest}>
      {issue && <StateIcon state={issue.state} />}
      <span className="key">{id}</span>
      <span className="cut grow" title={issue?.title}>
        {issue?.title}
      </span>
      {children}
    </Link>
  );
}
