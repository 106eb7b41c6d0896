import { useCallback } from "react";
import { useAnswer } from "../engine/answers";
import { api, byId, reply } from "../engine/api";
import { useVersion, useWhere } from "../engine/mirror";
import type { Check, Offer } from "../engine/schema";
import { Checks } from "../evidence/Checks";
import { Button } from "../ui/Button";
import { ask } from "../ui/dialogs";
import { short } from "../ui/format";
import { Badge } from "../ui/marks";
import { Notice } from "../ui/Notice";
import { Outside } from "../ui/Text";
import { toast } from "../ui/toasts";

type Props = { offer: Offer; isLatest: boolean; onDelivered(): void };

/** Some issues, put together on another branch and checked there. */
export function OfferView({ offer, isLatest, onDelivered }: Props) {
  const checks = useWhere(
    "checks",
    useCallback((check: Check) => check.subject === offer.id, [offer.id]),
  );
  const action = offer.branch ? `Push ${offer.branch}` : `Land on ${offer.target}`;
  const version = useVersion("offers", "updates", "changes");
  const { data: standing, refresh } = useAnswer(
    offer.id,
    () => api.GET("/api/offers/{id}/standing", byId(offer.id)),
    version,
  );
  const isOwed =
    isLatest && offer.stage === "ready" && standing && !standing.stale && !standing.delivered;
  function deliver() {
    const then = offer.branch
      ? "It is pushed with your own git credentials. On GitHub, a pull request is opened or updated."
      : "Your branch and its checkout move forward to it.";
    const proof = checks.length ? "Its checks passed." : "It is unproved, since no check applies.";
    ask({
      title: `${action}?`,
      text: `\`${short(offer.head)}\` holds ${offer.issues.join(", ")}. ${proof} ${then}`,
      confirm: offer.branch ? "Push" : "Land",
      async act() {
        toast(
          (await reply(api.POST("/api/offers/{id}/deliver", byId(offer.id))).finally(refresh)).text,
        );
        onDelivered();
      },
    });
  }
  return (
    <div className="panel">
      <div className="entry centred">
        <div className="grow">
          {offer.issues.join(", ")} on top of {offer.target}{" "}
          <code className="muted">{short(offer.head)}</code>
          {isLatest && standing?.stale && <small>{standing.stale} Prepare it again.</small>}
          {offer.url && (
            <small>
              <Outside href={offer.url} />
            </small>
          )}
        </div>
        {offer.stage === "building" && <Badge tone="busy">Building and checking</Badge>}
        {offer.stage === "failed" && <Badge tone="bad">Failed</Badge>}
        {standing?.delivered && <Badge tone="good">{offer.branch ? "Pushed" : "Landed"}</Badge>}
        {standing && !standing.delivered && offer.stage === "ready" && !isOwed && (
          <Badge>{standing.stale ? "Out of date" : "Replaced"}</Badge>
        )}
        {isOwed && (
          <Button tone="primary" onClick={deliver}>
            {action}…
          </Button>
        )}
      </div>
      {isLatest && (offer.problem || checks.length > 0) && (
        <div className="entry">
          <div className="stack grow">
            {offer.problem && <Notice tone="warn" text={`${offer.problem} ${offer.remedy}`} />}
            {checks.length > 0 && <Checks checks={checks} />}
          </div>
        </div>
      )}
    </div>
  );
}
