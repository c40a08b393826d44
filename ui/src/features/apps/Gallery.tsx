import { nameOf, rpc, useCommand, useServers } from "../../backend";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import type { AppListing } from "../../generated/api";
import { serverColor } from "../../lib/theme";
import { showApp, tryCoffee, useOpenApps } from "../../state/apps";
import { restorePanes } from "../../state/layout";
import { itemId, sameItem, selectItem, useSelection } from "../../state/selection";
import { attempt } from "../../state/toasts";
import { ServerName } from "../../widgets/ServerName";

/** Every app of the connected servers. */
export function Gallery() {
  const servers = useServers();
  const search = useSelection((selection) => selection.search.toLowerCase());
  const version = servers.map(({ id, state, catalogVersion }) => [id, state, catalogVersion]);
  const { data: listing } = useCommand("app_listing", {}, [], { version, keepPrevious: true });
  if (!listing) return null;
  if (listing.length === 0) {
    const action = <Button onPress={() => attempt(tryCoffee(servers))}>Try the coffee app</Button>;
    return (
      <Empty title="No connected server has an app" action={action}>
        A tool has one when its <code>_meta.ui.resourceUri</code> names a <code>ui://</code> resource.
      </Empty>
    );
  }
  const found = listing.filter(({ item, title }) =>
    `${nameOf(servers, item.server)} ${item.key} ${title ?? ""}`.toLowerCase().includes(search),
  );
  if (found.length === 0) return <Empty title="No app matches">Clear the search to see them all.</Empty>;
  return (
    <ul className="app-gallery">
      {found.map((app) => (
        <Card key={itemId(app.item)} app={app} color={servers.find(({ id }) => id === app.item.server)?.color} />
      ))}
    </ul>
  );
}

function Card({ app, color = 0 }: { app: AppListing; color: number | undefined }) {
  const { item, title, description, uri, needsArguments, entrypoints } = app;
  const opened = useOpenApps().find((open) => sameItem(open.item, item));
  const needsForm = needsArguments && entrypoints.length === 0;
  const open = () => {
    selectItem(item);
    if (opened) showApp(opened.id);
    else if (needsForm) restorePanes();
    else return attempt(rpc("app_launch", { item }));
  };
  return (
    <li className="stack tight">
      <div className="row">
        <code className="grow truncate" style={{ color: serverColor(color) }}>
          <ServerName server={item.server} />
        </code>
        {entrypoints.map((entrypoint, index) => (
          <Badge key={index} title="Where the tool asks hosts to offer its app">
            {entrypoint}
          </Badge>
        ))}
      </div>
      <h3 className="truncate">{title ?? item.key}</h3>
      <p className="muted app-description">{description}</p>
      <div className="row">
        <code className="grow truncate muted">{uri}</code>
        <Button onPress={open}>{opened ? "Show" : needsForm ? "Fill in the form" : "Call and open"}</Button>
      </div>
    </li>
  );
}
