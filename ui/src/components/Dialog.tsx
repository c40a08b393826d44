import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Dialog as AriaDialog, Heading, Modal, ModalOverlay } from "react-aria-components";
import { create } from "zustand";
import { attempt } from "../state/toasts";
import { Button, IconButton } from "./Button";

export function Dialog({ title, onClose, children }: { title: string; onClose: () => void; children: ReactNode }) {
  return (
    <ModalOverlay className="overlay" isOpen onOpenChange={onClose}>
      <Modal className="modal">
        <AriaDialog className="dialog">
          <header className="row">
            <Heading slot="title" className="grow truncate">
              {title}
            </Heading>
            <IconButton icon={X} label="Close" onPress={onClose} />
          </header>
          {children}
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  );
}

type Question = { title: string; body: ReactNode; action: string; danger?: boolean; run: () => Promise<unknown> };

const useQuestion = create<{ question: Question | null }>(() => ({ question: null }));

/** Runs an action once the user agrees to it. */
export const askFirst = (question: Question) => useQuestion.setState({ question });

export function QuestionDialog() {
  const { question } = useQuestion();
  if (!question) return null;
  const close = () => useQuestion.setState({ question: null });
  const agree = () => {
    close();
    attempt(question.run());
  };
  return (
    <Dialog title={question.title} onClose={close}>
      <div className="dialog-body prose">{question.body}</div>
      <footer>
        <Button autoFocus onPress={close}>
          Cancel
        </Button>
        <Button variant={question.danger ? "danger" : "primary"} onPress={agree}>
          {question.action}
        </Button>
      </footer>
    </Dialog>
  );
}
