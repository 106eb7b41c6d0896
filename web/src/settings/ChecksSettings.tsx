import { Plus } from "lucide-react";
import { Refusal } from "../engine/api";
import { useProject } from "../engine/mirror";
import { Button } from "../ui/Button";
import { FormDialog, showDialog, type Values } from "../ui/dialogs";
import { Field } from "../ui/Field";
import { Notice } from "../ui/Notice";
import { type Setting, save } from "./fields";
import { SettingsForm } from "./SettingsForm";

export function ChecksSettings({ runtimes }: { runtimes?: string[] }) {
  const { required, runtime, image, prepare, prepare_inputs } = useProject().config.checks;
  const commands = Object.entries(required).map(([label, check]): Setting => {
    const key = ["checks", "required", label];
    return typeof check === "string"
      ? { key, label, value: check }
      : { key: [...key, "command"], label, value: check.command };
  });
  const place: Setting[] = [
    { key: ["checks", "runtime"], label: "Runtime", value: runtime, kind: runtimes ?? [runtime] },
    { key: ["checks", "image"], label: "Image", help: "For Docker.", value: image },
    {
      key: ["checks", "prepare"],
      label: "Prepare",
      help: "Installs dependencies, with network.",
      value: prepare,
    },
    {
      key: ["checks", "prepare_inputs"],
      label: "Its inputs",
      help: "The files that it may see, with commas.",
      value: prepare_inputs,
    },
  ];
  async function add(values: Values) {
    const name = values("name").trim();
    if (name in required) throw new Refusal("exists", `There is a check called ${name} already.`);
    await save([{ key: ["checks", "required", name], value: values("command") }]);
  }
  const dialog = (
    <FormDialog title="New check" confirm="Add check" onSubmit={add}>
      <Field label="Name">
        <input name="name" required defaultValue={commands.length ? "" : "test"} />
      </Field>
      <Field label="Command" help="It must pass, offline, before anything merges.">
        <input name="command" required autoComplete="off" />
      </Field>
    </FormDialog>
  );
  return (
    <>
      {!commands.length && (
        <Notice tone="warn" text="With no check, nothing that agents hand in is proved." />
      )}
      <div className="wide-fields">
        <SettingsForm
          groups={{
            ...(commands.length && { "Required checks": commands }),
            "Where they run": place,
          }}
        />
      </div>
      <div>
        <Button icon={Plus} onClick={() => showDialog(dialog)}>
          Add a check
        </Button>
      </div>
    </>
  );
}
