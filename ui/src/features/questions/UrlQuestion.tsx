import { openLink } from "../../backend";
import { Button } from "../../components/Button";
import { answer } from "../../state/questions";
import { attempt } from "../../state/toasts";
import { Address, cautions } from "../../widgets/WebAddress";
import { ElicitationFooter, type QuestionProps } from "./Footer";

/** Nothing is fetched or opened until the user, who sees the whole address, says so. */
export function UrlQuestion({ id, question: { kind, message, url: given } }: QuestionProps) {
  const url = given && /^https?:\/\//i.test(given) && URL.canParse(given) ? new URL(given) : null;
  const isPrerequisite = kind === "prerequisite";
  const accept = () => answer(id, { action: "accept", content: null });
  const open = async () => {
    if (url) await openLink(url.href);
    if (!isPrerequisite) await accept();
  };
  return (
    <>
      <div className="question-body stack">
        <p className="prose">{message}</p>
        <p className="well mono prose">{url ? <Address url={url} /> : given}</p>
        {cautions(url).map((caution) => (
          <p key={caution} className="tone-warning">
            {caution}
          </p>
        ))}
        <p className="muted">
          {isPrerequisite
            ? "The call failed for want of this visit. It is repeated when you or the server say that it is done."
            : "It opens in your browser. The server hears only that you agreed."}
        </p>
      </div>
      <ElicitationFooter id={id}>
        <Button onPress={() => attempt(accept())}>{isPrerequisite ? "Repeat the call" : "Accept only"}</Button>
        <Button variant="primary" isDisabled={!url} onPress={() => attempt(open())}>
          {isPrerequisite ? "Open" : "Open and accept"}
        </Button>
      </ElicitationFooter>
    </>
  );
}
