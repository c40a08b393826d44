import { Coffee, Gem, type LucideIcon, TrainTrack } from "lucide-react";
import { pickPath, useServers } from "../../backend";
import { Button } from "../../components/Button";
import type { ServerView } from "../../generated/api";
import { tryCoffee } from "../../state/apps";
import { selectServer } from "../../state/selection";
import { connect, isRunning, saveNewServer, unusedName } from "../../state/servers";
import { attempt } from "../../state/toasts";
import "./bundled.css";

type Bundled = {
  icon: LucideIcon;
  title: string;
  about: string;
  /** Resolves to false when the user thinks better of it. */
  add: (servers: ServerView[]) => Promise<boolean>;
};

const BUNDLED: Bundled[] = [
  {
    icon: Coffee,
    title: "Coffee card",
    about: "A small MCP App that needs no setup",
    add: (servers) => tryCoffee(servers, { overSky: true }).then(() => true),
  },
  {
    icon: TrainTrack,
    title: "Rails app…",
    about: "Fast tests, routes and models of your app",
    add: (servers) => addForFolder("rails", servers),
  },
  {
    icon: Gem,
    title: "Ruby code…",
    about: "Search and rewrite a folder by its syntax",
    add: (servers) => addForFolder("ruby", servers),
  },
];

/** The servers that come with Merak, each one click and at most a folder away. */
export function BundledServers({ onAdded }: { onAdded: () => void }) {
  const servers = useServers();
  return (
    <section className="bundled stack tight" aria-labelledby="bundled-heading">
      <h3 id="bundled-heading" className="eyebrow">
        Or try one that comes with Merak
      </h3>
      <div className="bundled-offers">
        {BUNDLED.map(({ icon: Icon, title, about, add }) => (
          <Button key={title} onPress={() => attempt(add(servers).then((isAdded) => isAdded && onAdded()))}>
            <Icon size={16} aria-hidden />
            <strong>{title}</strong>
            <span className="muted">{about}</span>
          </Button>
        ))}
      </div>
    </section>
  );
}

/** A folder that has this server already gets no second one. */
async function addForFolder(kind: "rails" | "ruby", servers: ServerView[]) {
  const folder = await pickPath("folder");
  if (folder === null) return false;
  const profile = { command: "merak", args: ["serve", kind, "--root", folder] };
  const known = servers.find(
    (server) =>
      server.profile.command === profile.command && server.profile.args?.join("\0") === profile.args.join("\0"),
  );
  const words =
    folder
      .split(/[\\/]/)
      .findLast(Boolean)
      ?.match(/[\p{L}\p{N}]+/gu) ?? [];
  const id = known?.id ?? (await saveNewServer(unusedName([kind, ...words].join("-"), servers), profile));
  if (!(known && isRunning(known))) await connect(id);
  selectServer(id);
  return true;
}
