import type { ReactNode } from "react";
import { openLink } from "../../backend";
import { askFirst } from "../../state/confirmation";

/** A link from a server. An http(s) one opens in the browser once the user has seen where it goes; any other is text. */
export function Link({ href, children }: { href: string; children: ReactNode }) {
  if (!/^https?:\/\//i.test(href) || !URL.canParse(href)) return <span title={href}>{children}</span>;
  const url = new URL(href);
  const ask = () =>
    askFirst({
      title: `Open ${url.host} in your browser?`,
      body: <code>{url.href}</code>,
      action: "Open link",
      run: () => openLink(url.href),
    });
  return (
    <button type="button" className="link" title={url.href} onClick={ask}>
      {children}
    </button>
  );
}
