import { create } from "zustand";
import { useCommand } from "../backend";
import type { ConfigSource, Host, HostView, ServerId } from "../generated/api";

type Dialogs = {
  importing: ConfigSource | null;
  exporting: { server: ServerId; tap: boolean } | null;
};

export const useHostDialogs = create<Dialogs>(() => ({ importing: null, exporting: null }));

export const importFrom = (importing: ConfigSource) => useHostDialogs.setState({ importing, exporting: null });

export const importServers = () => importFrom({ type: "usual" });

export const exportServer = (server: ServerId, tap: boolean) => useHostDialogs.setState({ exporting: { server, tap } });

export const closeHostDialogs = () => useHostDialogs.setState({ importing: null, exporting: null });

const NO_HOSTS: HostView[] = [];

export const useHosts = () => useCommand("hosts", {}).data ?? NO_HOSTS;

export const titleOf = (hosts: HostView[], host: Host | null) => hosts.find(({ id }) => id === host)?.title;

export const hostOptions = (hosts: HostView[]) => hosts.map(({ id, title }) => ({ value: id, label: title }));
