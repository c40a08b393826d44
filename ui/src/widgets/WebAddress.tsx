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
