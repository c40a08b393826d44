import clsx from "clsx";
import type { ReactNode } from "react";

export type Tone = "ok" | "warning" | "error";

export function Badge({ tone, title, children }: { tone?: Tone | undefined; title?: string; children: ReactNode }) {
  return (
    <span className={clsx("badge", tone && `tone-${tone}`)} title={title}>
      {children}
    </span>
  );
}
