import { openLink } from "../../backend";
import { Button } from "../../components/Button";
import { attempt } from "../../state/toasts";
import { ElicitationFooter, type QuestionProps } from "./Footer";
import { answer } from "./state";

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

export function Address({ url: { href, host, pathname, protocol } }: { url: URL }) {
  const path = href.indexOf(pathname, `${protocol}//`.length);
  return (
    <span className="muted">
      {href.slice(0, path - host.length)}
      <b className="question-host">{host}</b>
      {href.slice(path)}
    </span>
  );
}

export function cautions(url: URL | null): string[] {
  if (!url) return ["This is no http or https address, so Merak does not open it."];
  const isLocal = ["localhost", "127.0.0.1", "[::1]"].includes(url.hostname);
  return [
    /(^|\.)xn--/.test(url.hostname) && "The host has international letters, which can pass for those of another.",
    url.username !== "" && `What stands before the @ is not the host. This goes to ${url.host}.`,
    url.protocol === "http:" && !isLocal && "The connection is not encrypted.",
  ].filter((caution) => caution !== false);
}
