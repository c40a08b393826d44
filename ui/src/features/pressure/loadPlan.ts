import type { LoadPlan } from "../../generated/api";
import { wholeNumber } from "../../lib/numbers";
import type { Consent } from "./pressure";

/** The fields of the form, each with what holds while it is empty. */
export const LOAD_FIELDS = {
  concurrency: { label: "In flight", usual: "10" },
  connections: { label: "Connections", usual: "1" },
  rate: { label: "Calls a second", usual: "no limit" },
  seconds: { label: "Seconds", usual: "10" },
  requests: { label: "Calls in all", usual: "no limit" },
  warmUp: { label: "Warm-up, s", usual: "0" },
  p95: { label: "Max p95, ms", usual: "any" },
  p99: { label: "Max p99, ms", usual: "any" },
  errors: { label: "Max errors, %", usual: "any" },
};

export type LoadField = keyof typeof LOAD_FIELDS;
export type TypedPlan = Partial<Record<LoadField, string>>;

export function usualValue(field: LoadField, typed: TypedPlan): string {
  if (field === "concurrency" && typed.rate?.trim()) return "200";
  return field === "seconds" && typed.requests?.trim() ? "no limit" : LOAD_FIELDS[field].usual;
}

/** Throws where a field holds no number. Rust judges the numbers themselves. */
export function readPlan(typed: TypedPlan, consent: Consent): LoadPlan {
  const whole = (field: LoadField) => wholeNumber(typed[field] ?? "", `"${LOAD_FIELDS[field].label}"`);
  const decimal = (field: LoadField) => {
    const text = typed[field]?.trim() ?? "";
    if (text === "") return null;
    if (/^(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text);
    throw new Error(`"${LOAD_FIELDS[field].label}" is a number such as 2.5, not "${text}".`);
  };
  return {
    concurrency: whole("concurrency"),
    connections: whole("connections") ?? 1,
    seconds: decimal("seconds"),
    requests: whole("requests"),
    rate: decimal("rate"),
    warmUpSeconds: decimal("warmUp") ?? 0,
    thresholds: { p95Ms: decimal("p95"), p99Ms: decimal("p99"), errorPercent: decimal("errors") },
    ...consent,
  };
}
