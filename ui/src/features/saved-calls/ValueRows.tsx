import { X } from "lucide-react";
import { rpc, useCommand } from "../../backend";
import { IconButton } from "../../components/Button";
import { Input } from "../../components/Input";
import { type Option, Select } from "../../components/Select";
import type { Comparison, DocumentRef, ExpectedValue } from "../../generated/api";
import { useSettled } from "../../lib/hooks";

const COMPARISONS: (Option<Comparison> & { example: string })[] = [
  { value: "equals", label: "is", example: 'JSON, such as 3 or "done"' },
  { value: "contains", label: "contains", example: '"paid"' },
  { value: "lacks", label: "lacks", example: '"Traceback"' },
  { value: "matches", label: "matches", example: '"^ACME-[0-9]+$"' },
  { value: "length", label: "length is", example: "3" },
  { value: "minLength", label: "length ≥", example: "1" },
  { value: "maxLength", label: "length ≤", example: "50" },
  { value: "min", label: "≥", example: "0" },
  { value: "max", label: "≤", example: "100" },
  { value: "exists", label: "exists", example: "true" },
];

/** An empty value stands for the last result's, or for `true` where the value only has to exist. */
export async function withCurrent(expected: ExpectedValue, reply: DocumentRef | null): Promise<ExpectedValue> {
  const { path, comparison } = expected;
  const takesLast = comparison === "equals" && reply !== null;
  const value =
    expected.value.trim() ||
    (takesLast ? await rpc("result_value", { document: reply, path }) : comparison === "exists" && "true");
  if (!value) throw new Error(`Give the value to expect at ${path}${takesLast ? ": the last result has none" : ""}.`);
  return { ...expected, value };
}

type ValueProps = {
  number: number;
  value: ExpectedValue;
  reply: DocumentRef | null;
  onChange: (value: ExpectedValue | undefined) => void;
};

export function ValueRow({ number, value: expected, reply, onChange }: ValueProps) {
  const path = useSettled(expected.path, 150);
  const takesLast = reply && path && expected.comparison === "equals";
  const current = useCommand("result_value", takesLast ? { document: reply, path } : null).data;
  return (
    <div className="row">
      <Input
        aria-label={`Path ${number}`}
        placeholder="structuredContent.total"
        value={expected.path}
        onChange={(path) => onChange({ ...expected, path })}
      />
      <Select
        label={`Comparison ${number}`}
        className="saved-comparison"
        value={expected.comparison}
        options={COMPARISONS}
        onChange={(comparison) => onChange({ ...expected, comparison })}
      />
      <Input
        aria-label={`Value ${number}`}
        placeholder={current?.slice(0, 200) ?? COMPARISONS.find(({ value }) => value === expected.comparison)?.example}
        value={expected.value}
        onChange={(value) => onChange({ ...expected, value })}
      />
      <IconButton icon={X} label={`Remove value ${number}`} onPress={() => onChange(undefined)} />
    </div>
  );
}

type Kept = [name: string, path: string];

export function KeepRow({
  number,
  kept: [name, path],
  onChange,
}: {
  number: number;
  kept: Kept;
  onChange: (kept: Kept | undefined) => void;
}) {
  return (
    <div className="row">
      Keep
      <Input
        aria-label={`Kept path ${number}`}
        placeholder="structuredContent.key"
        value={path}
        onChange={(path) => onChange([name, path])}
      />
      as
      <Input
        aria-label={`Kept name ${number}`}
        placeholder="key"
        value={name}
        onChange={(name) => onChange([name, path])}
      />
      <IconButton icon={X} label={`Remove kept value ${number}`} onPress={() => onChange(undefined)} />
    </div>
  );
}
