import type { Profile, Revision, TransportKind } from "../../generated/api";
import { type AccessDraft, accessOfDraft, draftOfAccess } from "../sign-in/access";

export const TRANSPORTS: Record<TransportKind, string> = { stdio: "stdio", http: "Streamable HTTP", sse: "HTTP+SSE" };

export const REVISIONS: Revision[] = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

const SECRET = /\$\{secret:[^}]*\}/g;

export const holdsSecret = (text: string) => text.search(SECRET) >= 0;

export const hideSecrets = (text: string | undefined) => text?.replace(SECRET, "••••••");

/** A variable or a header. */
export type Pair = { name: string; value: string; secret: boolean };

/** A profile as its form holds it: lists and text, which can be half typed. */
export type ProfileDraft = {
  transport: TransportKind | "auto";
  command: string;
  args: string[];
  cwd: string;
  env: Pair[];
  url: string;
  headers: Pair[];
  protocol: Revision | "auto";
  idleTimeout: string;
  totalTimeout: string;
  getStream: boolean;
  access: AccessDraft;
};

export function draftOfProfile(profile: Profile): ProfileDraft {
  const pairs = (record: Profile["env"]) =>
    Object.entries(record ?? {}).map(([name, value = ""]) => ({ name, value, secret: holdsSecret(value) }));
  return {
    transport: profile.type ?? (profile.url === undefined ? "stdio" : "auto"),
    command: profile.command ?? "",
    args: profile.args ?? [],
    cwd: profile.cwd ?? "",
    env: pairs(profile.env),
    url: profile.url ?? "",
    headers: pairs(profile.headers),
    protocol: profile.protocol ?? "auto",
    idleTimeout: String(profile.idleTimeoutSecs ?? ""),
    totalTimeout: String(profile.totalTimeoutSecs ?? ""),
    getStream: !profile.noGetStream,
    access: draftOfAccess(profile),
  };
}

/** The profile to save, with the keys of `original` that the form does not know. Throws what the user must mend. */
export function profileOfDraft(draft: ProfileDraft, original: Profile): { profile: Profile; secret: string[] } {
  const { type, command, args, cwd, env, url, headers, noGetStream, ...kept } = original;
  const isStdio = draft.transport === "stdio";
  if (isStdio && draft.command.trim() === "") throw new Error("Give the command that starts the server.");
  if (!isStdio && draft.url.trim() === "") throw new Error("Give the server's URL.");
  const pairs = (isStdio ? draft.env : draft.headers)
    .filter(({ name, value }) => name || value)
    .map((pair) => ({ ...pair, name: pair.name.trim() }));
  const own: Profile = isStdio
    ? {
        type: type && "stdio",
        command: draft.command,
        args: draft.args,
        cwd: draft.cwd || undefined,
        env: recordOf(pairs, "variable"),
      }
    : {
        type: draft.transport === "auto" ? undefined : draft.transport,
        url: draft.url.trim(),
        headers: recordOf(pairs, "header"),
        noGetStream: !draft.getStream || undefined,
        ...accessOfDraft(draft.access, original),
      };
  const profile = {
    ...kept,
    ...own,
    protocol: draft.protocol === "auto" ? undefined : draft.protocol,
    idleTimeoutSecs: seconds(draft.idleTimeout, "idle"),
    totalTimeoutSecs: seconds(draft.totalTimeout, "total"),
  };
  return { profile, secret: pairs.filter(({ secret }) => secret).map(({ name }) => name) };
}

function recordOf(pairs: Pair[], noun: string): Record<string, string> | undefined {
  const names = pairs.map(({ name }) => name);
  if (names.includes("")) throw new Error(`A ${noun} has a value but no name.`);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`The ${noun} ${repeated} is given twice.`);
  return pairs.length > 0 ? Object.fromEntries(pairs.map(({ name, value }) => [name, value])) : undefined;
}

function seconds(text: string, which: string): number | undefined {
  if (text.trim() === "") return undefined;
  const value = Number(text);
  if (!(value > 0 && Number.isFinite(value)))
    throw new Error(`The ${which} time-out is a number of seconds above 0, not "${text}".`);
  return value;
}
