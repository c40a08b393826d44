import { ChevronDown } from "lucide-react";
import { useState } from "react";
import { Dialog, DialogTrigger, Popover } from "react-aria-components";
import { catalogVersion, useCommand, useServers } from "../../backend";
import { Button } from "../../components/Button";
import { Checkbox, Input } from "../../components/Input";
import type { ChatSettings, ServerId, ServerView, ToolChoice } from "../../generated/api";
import { plural } from "../../lib/format";
import { changeChatSettings } from "../../state/chat";
import { connect, isRunning } from "../../state/servers";
import { attempt } from "../../state/toasts";
import { ServerDot } from "../../widgets/ServerDot";

const MOST_TOOLS_LISTED = 200;
const LEAST_TOOLS_TO_SEARCH = 12;

type Offer = { server: ServerView; isChosen: boolean; tools: ToolChoice[]; leftOut: Set<string> };

const isOffered = ({ isChosen, leftOut }: Offer, tool: ToolChoice) =>
  isChosen && !tool.hindrance && !leftOut.has(tool.name);

export function setOffered(server: ServerId, names: string[], isOn: boolean) {
  const changed = new Set(names);
  return changeChatSettings(({ leftOutTools }) => ({
    leftOutTools: [
      ...leftOutTools.filter((tool) => tool.server !== server || !changed.has(tool.name)),
      ...(isOn ? [] : names.map((name) => ({ server, name }))),
    ],
  }));
}

/** Chooses the servers and the tools that the model is offered. */
export function ToolPicker({ settings }: { settings: ChatSettings }) {
  const servers = useServers().filter(({ observed }) => !observed);
  const { data: lists } = useCommand("chat_tools", {}, [], {
    version: servers.map(catalogVersion),
    keepPrevious: true,
  });
  const offers = servers.map((server) => ({
    server,
    isChosen: settings.servers.includes(server.id),
    tools: lists?.find((list) => list.server === server.id)?.tools ?? [],
    leftOut: new Set(settings.leftOutTools.filter((tool) => tool.server === server.id).map(({ name }) => name)),
  }));
  const chosen = offers.filter(({ isChosen }) => isChosen);
  const count = chosen.flatMap((offer) => offer.tools.filter((tool) => isOffered(offer, tool))).length;
  const whose = chosen.length === 1 ? chosen[0]?.server.name : plural(chosen.length, "server");
  const areListed = chosen.every(({ server }) => server.catalogVersion > 0);
  return (
    <DialogTrigger>
      <Button className="chat-tools">
        <span className="truncate">
          {chosen.length === 0 ? "No tools" : areListed ? plural(count, "tool") : "Tools"}
          {chosen.length > 0 && <span className="chat-wide-only"> of {whose}</span>}
        </span>
        <ChevronDown size={12} aria-hidden />
      </Button>
      <Popover className="popover" offset={4} placement="bottom start">
        <Dialog className="chat-popover stack" aria-label="Servers and tools">
          <Choices offers={offers} />
        </Dialog>
      </Popover>
    </DialogTrigger>
  );
}

function Choices({ offers }: { offers: Offer[] }) {
  const [search, setSearch] = useState("");
  return (
    <>
      {offers.flatMap(({ tools }) => tools).length >= LEAST_TOOLS_TO_SEARCH && (
        <Input aria-label="Find a tool" placeholder="Find a tool" value={search} onChange={setSearch} />
      )}
      {offers.map((offer) => (
        <ServerChoice key={offer.server.id} offer={offer} search={search.trim().toLowerCase()} />
      ))}
    </>
  );
}

function ServerChoice({ offer, search }: { offer: Offer; search: string }) {
  const { server, isChosen } = offer;
  const found = offer.tools.filter(({ name }) => name.toLowerCase().includes(search));
  const choosable = found.filter(({ hindrance }) => !hindrance);
  const areAllOn = choosable.every((tool) => isOffered(offer, tool));
  const names = choosable.map(({ name }) => name);
  const choose = async (isOn: boolean) => {
    await changeChatSettings(({ servers }) => ({
      servers: [...servers.filter((id) => id !== server.id), ...(isOn ? [server.id] : [])],
    }));
    if (isOn && !isRunning(server)) await connect(server.id);
  };
  return (
    <fieldset className="stack tight" aria-label={server.name}>
      <div className="row">
        <Checkbox checked={isChosen} onChange={(isOn) => attempt(choose(isOn))}>
          <b className="truncate">{server.name}</b>
        </Checkbox>
        <ServerDot server={server} />
        <span className="grow" />
        {isChosen && choosable.length > 1 && (
          <Button variant="quiet" onPress={() => attempt(setOffered(server.id, names, !areAllOn))}>
            {areAllOn ? "None" : "All"}
          </Button>
        )}
      </div>
      {isChosen && server.state !== "connected" && (
        <p className="muted chat-tool">It is started with the next message.</p>
      )}
      {isChosen &&
        found.slice(0, MOST_TOOLS_LISTED).map((tool) => (
          <fieldset key={tool.name} className="row chat-tool" disabled={tool.hindrance !== null}>
            <Checkbox
              checked={isOffered(offer, tool)}
              onChange={(isOn) => attempt(setOffered(server.id, [tool.name], isOn))}
            >
              <code className="truncate">{tool.name}</code>
            </Checkbox>
            <span className="muted">{tool.hindrance ?? (tool.mayWrite && "asks first")}</span>
          </fieldset>
        ))}
      {isChosen && found.length > MOST_TOOLS_LISTED && (
        <p className="muted chat-tool">Search to find the other {plural(found.length - MOST_TOOLS_LISTED, "tool")}.</p>
      )}
    </fieldset>
  );
}
