import { api, command, Refusal } from "../engine/api";
import { mirror } from "../engine/mirror";
import { ask } from "../ui/dialogs";
import { count } from "../ui/format";
import { attempt } from "../ui/toasts";

const PATIENCE = 3000;

export function stopAll() {
  const text =
    "Every run and check ends now, with all that it started. No work is lost. Nothing starts or merges until you release it.";
  ask({ title: "Stop everything?", text, confirm: "Stop all", over: true, act: engage });
}

async function engage() {
  const signal = AbortSignal.timeout(PATIENCE);
  await api.POST("/api/kill-switch", { body: { engaged: true }, signal }).catch((refusal) => {
    throw new Refusal(refusal.code, refusal.message, "`acc kill-all` stops everything without it.");
  });
}

export async function release() {
  await api.POST("/api/kill-switch", { body: { engaged: false } });
  const stopped = mirror
    .all("assignments")
    .filter(
      ({ status, taken, runs }) =>
        status === "resting" &&
        !taken &&
        mirror.find("runs", runs.at(-1) ?? "")?.status === "stopped",
    )
    .map((each) => each.issue);
  if (!stopped.length) return;
  ask({
    title: `Released. Resume ${count(stopped.length, "stopped issue")}?`,
    text: `${stopped.join(", ")} can carry on from where the work stopped.`,
    confirm: "Resume",
    async act() {
      for (const issue of stopped) await attempt(() => command("retry", { issue }));
    },
  });
}
