import { ChevronDown, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

type Props = { label: ReactNode; initiallyOpen?: boolean; children: ReactNode };

/** Its content is not rendered while it is shut. */
export function Disclosure({ label, initiallyOpen = false, children }: Props) {
  const [isOpen, setOpen] = useState(initiallyOpen);
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  return (
    <div className="stack tight">
      <button type="button" className="disclosure" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Chevron size={12} aria-hidden />
        {label}
      </button>
      {isOpen && children}
    </div>
  );
}
