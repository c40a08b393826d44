import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { useConfirmation } from "../state/confirmation";
import { attempt } from "../state/toasts";

export function ConfirmDialog() {
  const { confirmation } = useConfirmation();
  if (!confirmation) return null;
  const close = () => useConfirmation.setState({ confirmation: null });
  const agree = () => {
    close();
    attempt(confirmation.run());
  };
  return (
    <Dialog title={confirmation.title} onClose={close}>
      <div className="dialog-body prose">{confirmation.body}</div>
      <footer>
        <Button autoFocus onPress={close}>
          Cancel
        </Button>
        <Button variant={confirmation.danger ? "danger" : "primary"} onPress={agree}>
          {confirmation.action}
        </Button>
      </footer>
    </Dialog>
  );
}
