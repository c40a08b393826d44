import { rpc, useCommand, useServers } from "../../backend";
import type { PressureKind, PressureView, ServerView } from "../../generated/api";
import { askFirst } from "../../state/confirmation";
import { useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";

/** It covers the tools that the question has named. */
export type Consent = { hasConsent: boolean; allowedToWrite: string[] };
export type Pressed = { server: ServerView; view: PressureView };

/** The selected server, or else the first one, with its latest fuzz run and load test. */
export function usePressure() {
  const selected = useSelection((selection) => selection.server);
  const servers = useServers().filter(({ observed }) => !observed);
  const server = servers.find(({ id }) => id === selected) ?? servers[0];
  const { data, error } = useCommand("pressure", server ? { server: server.id } : null, ["pressure", "servers"]);
  return { server, pressed: server && data && { server, view: data }, error };
}

export const isBusy = ({ fuzz, load }: PressureView) => Boolean(fuzz?.isRunning || load?.isRunning);

export const stop = ({ id }: ServerView, kind: PressureKind) => attempt(rpc("pressure_stop", { server: id, kind }));

/** Starts at once, unless a tool may write or the server is on another machine. Then the user is asked first. */
export function startWithConsent(
  { server, view }: Pressed,
  verb: "Fuzz" | "Load",
  tools: string[],
  start: (consent: Consent) => Promise<unknown>,
) {
  const writing = view.tools.filter(({ name, mayWrite }) => mayWrite && tools.includes(name)).map(({ name }) => name);
  const risks = [
    writing.length > 0 && `${writing.join(", ")} may write, and will be called many times.`,
    view.remoteHost && `${view.remoteHost} is not on this machine. Go on only if it is yours to put under pressure.`,
  ].filter(Boolean);
  if (risks.length === 0) return attempt(start({ hasConsent: false, allowedToWrite: [] }));
  askFirst({
    title: `${verb} ${server.name}?`,
    body: risks.join(" "),
    action: verb,
    danger: true,
    run: () => start({ hasConsent: true, allowedToWrite: writing }),
  });
}
