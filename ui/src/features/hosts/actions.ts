import { create } from "zustand";
import { useCommand } from "../../backend";
import type { ConfigSource, Host, HostView } from "../../generated/api";

type Dialogs = {
  importing: ConfigSource | null;
  exporting: { name: string; tap: boolean } | null;
};

export const useHostDialogs = create<Dialogs>(() => ({ importing: null, exporting: null }));

export const importFrom = (importing: ConfigSource) => useHostDialogs.setState({ importing, exporting: null });

export const importServers = () => importFrom({ type: "usual" });

export const exportServer = (name: string, tap: boolean) => useHostDialogs.setState({ exporting: { name, tap } });

export const closeHostDialogs = () => useHostDialogs.setState({ importing: null, exporting: null });

const NO_HOSTS: HostView[] = [];

export const useHosts = () => useCommand("hosts", {}).data ?? NO_HOSTS;

export const titleOf = (hosts: HostView[], host: Host | null) => hosts.find(({ id }) => id === host)?.title;

export const hostOptions = (hosts: HostView[]) => hosts.map(({ id, title }) => ({ value: id, label: title }));
