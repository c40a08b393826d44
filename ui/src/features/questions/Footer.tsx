import type { ReactNode } from "react";
import { Button } from "../../components/Button";
import type { QuestionView, ServerView } from "../../generated/api";
import { reject } from "../../state/questions";
import { attempt } from "../../state/toasts";

export type QuestionProps = { id: number; question: QuestionView; server: ServerView };

/** An elicitation's two ways to say no, and `children` to say yes. */
export function ElicitationFooter({ id, children }: { id: number; children: ReactNode }) {
  return (
    <footer className="row">
      <Button variant="quiet" onPress={() => attempt(reject(id, "cancel"))}>
        Cancel
      </Button>
      <span className="grow" />
      <Button onPress={() => attempt(reject(id, "decline"))}>Decline</Button>
      {children}
    </footer>
  );
}
