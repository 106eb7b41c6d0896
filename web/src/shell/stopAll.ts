import { api } from "../engine/api";
import { ask } from "../ui/dialogs";
import { toast } from "../ui/toasts";

const setSwitch = (engaged: boolean) => api.POST("/api/kill-switch", { body: { engaged } });

export function stopAll() {
  const text =
    "Every run and check ends now, with all that it started. No work is lost. Nothing starts or merges until you release it.";
  ask({ title: "Stop everything?", text, confirm: "Stop all", act: () => setSwitch(true) });
}

export async function release() {
  await setSwitch(false);
  toast("Released. Retry an issue that was stopped, and it carries on.");
}
