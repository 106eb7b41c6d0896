import { command } from "../engine/api";
import { useRecord } from "../engine/mirror";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/dialogs";
import { Field } from "../ui/Field";
import { Markdown } from "../ui/Text";

export function ReviewDialog({ id }: { id: string }) {
  const criteria = useRecord("issues", id)?.criteria ?? [];
  return (
    <FormDialog
      title={`Review ${id}`}
      confirm="Approve"
      extra={
        <Button type="submit" name="via" value="changes">
          Request changes
        </Button>
      }
      onSubmit={(values) =>
        command("owner_review", { issue: id, approve: !values("via"), reason: values("reason") })
      }
    >
      <p className="muted">By approving, you say that it meets these criteria:</p>
      <Markdown text={criteria.map((each) => `- ${each}`).join("\n")} />
      <Field label="Your summary, or what should change">
        <textarea name="reason" rows={4} />
      </Field>
    </FormDialog>
  );
}
