import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Dialog as AriaDialog, Heading, Modal, ModalOverlay } from "react-aria-components";
import { Boundary } from "./Boundary";
import { IconButton } from "./Button";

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
          <Boundary>{children}</Boundary>
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  );
}
