/** Receipts, and the log's hash chain. */

import { Download, FileCheck, ShieldCheck } from "lucide-react";
import { useState } from "react";
import { api, ofIssue, reply } from "../engine/api";
import type { Verification } from "../engine/schema";
import { Findings } from "../settings/Findings";
import { Button } from "../ui/Button";
import { FormDialog, showDialog, tell, type Values } from "../ui/dialogs";
import { download } from "../ui/download";
import { Field } from "../ui/Field";
import { count } from "../ui/format";
import { Code } from "../ui/Text";

export async function saveReceipt(key: string) {
  const { name, text } = await reply(api.GET("/api/issues/{key}/receipt", ofIssue(key)));
  download(name, text);
}

export const verifyReceipt = () => showDialog(<VerifyDialog />);

export async function verifyChain() {
  const { events, head } = await reply(api.POST("/api/audit/verify"));
  tell(
    `The chain holds, over ${count(events, "event")}`,
    <>
      <p className="muted">
        Note its head where agents cannot write. It shows later that the log up to here is
        unchanged.
      </p>
      <Code text={head} />
    </>,
  );
}

export function AttestTools() {
  const exportLog = async () =>
    download("events.jsonl", await reply(api.GET("/api/audit/export", { parseAs: "blob" })));
  return (
    <>
      <Button icon={FileCheck} onClick={verifyReceipt}>
        Verify a receipt…
      </Button>
      <Button icon={ShieldCheck} onClick={verifyChain}>
        Verify the log
      </Button>
      <Button icon={Download} onClick={exportLog}>
        Export
      </Button>
    </>
  );
}

function VerifyDialog() {
  const [file, setFile] = useState<File>();
  async function verify(values: Values) {
    const body = { text: (await file?.text()) ?? "", rerun: !!values("rerun") };
    const { ok, findings }: Verification = await reply(api.POST("/api/verify", { body }));
    tell(ok ? "The receipt holds" : "The receipt does not hold", <Findings findings={findings} />);
  }
  return (
    <FormDialog title="Verify a receipt" confirm="Verify" onSubmit={verify}>
      <Field
        label="Receipt"
        help="It is checked against this repository, and against the log if it is ours."
      >
        <input type="file" required onChange={(event) => setFile(event.target.files?.[0])} />
      </Field>
      <label className="check">
        <input type="checkbox" name="rerun" />
        Run its checks again, with no more than acc.toml grants
      </label>
    </FormDialog>
  );
}
