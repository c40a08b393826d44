import { useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { plural } from "../../lib/format";
import { importServers, titleOf, useHosts } from "../../state/hosts";

/** Points a user without servers to those that their hosts have. */
export function ImportPrompt() {
  const hosts = useHosts();
  const { data: configs } = useCommand("host_configs", { source: { type: "usual" }, host: null });
  const count = configs?.flatMap(({ entries }) => entries).filter(({ failure }) => !failure).length ?? 0;
  if (count === 0) {
    return (
      <Button variant="quiet" onPress={importServers}>
        Import from a host's config…
      </Button>
    );
  }
  const titles = new Set(configs?.flatMap(({ host }) => titleOf(hosts, host) ?? []));
  return (
    <div className="import-offer row">
      <p className="grow">
        Found {plural(count, "server")} in {new Intl.ListFormat("en-GB").format(titles)}.
      </p>
      <Button onPress={importServers}>Import…</Button>
    </div>
  );
}
