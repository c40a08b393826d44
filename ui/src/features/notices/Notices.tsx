import { X } from "lucide-react";
import { useEffect } from "react";
import { rpc, useCommand } from "../../backend";
import { IconButton } from "../../components/Button";
import { attempt, showToast, type Toast, useToast } from "../../state/toasts";
import "./notices.css";

const GOOD_NEWS_MS = 3000;

/** Rust's notices and the outcome of the last action. Only good news goes away by itself. */
export function Notices() {
  const { data: notices = [] } = useCommand("notices", {}, ["notices"]);
  const { toast } = useToast();
  useEffect(() => {
    if (toast?.severity !== "info") return;
    const timer = setTimeout(() => showToast(null), GOOD_NEWS_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    // The attribute keeps them within reach while a dialog is open.
    <div className="notices" data-react-aria-top-layer>
      {notices.map(({ id, ...notice }) => (
        <NoticeCard key={id} {...notice} onDismiss={() => attempt(rpc("notice_dismiss", { id }))} />
      ))}
      {toast && <NoticeCard {...toast} onDismiss={() => showToast(null)} />}
    </div>
  );
}

function NoticeCard({ severity, message, onDismiss }: Toast & { onDismiss: () => void }) {
  return (
    <div className="problem notice" data-severity={severity} role={severity === "info" ? "status" : "alert"}>
      <p className="grow prose">{message}</p>
      <IconButton icon={X} label="Dismiss" onPress={onDismiss} />
    </div>
  );
}
