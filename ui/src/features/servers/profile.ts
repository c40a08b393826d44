import type { Profile, Revision, TransportKind } from "../../generated/api";
import { firstRepeated } from "../../lib/lists";
import { isWholeSecret } from "../../lib/storedSecrets";
import { type AccessDraft, accessOfDraft, draftOfAccess } from "./access";

export const TRANSPORTS: Record<TransportKind, string> = { stdio: "stdio", http: "Streamable HTTP", sse: "HTTP+SSE" };

export const REVISIONS: Revision[] = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/** A variable or a header. `stored` refers to the secret that was its whole value when the form opened. */
export type Pair = { name: string; value: string; secret: boolean; stored?: string };

/** A profile as its form holds it: lists and text, which can be half typed. */
export type ProfileDraft = {
  transport: TransportKind | "auto";
  /** Whether the command is run although the server is reached at a URL. */
  startsCommand: boolean;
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
    Object.entries(record ?? {}).map(([name, value = ""]) =>
      isWholeSecret(value) ? { name, value, secret: true, stored: value } : { name, value, secret: false },
    );
  return {
    transport: profile.type ?? (profile.url === undefined ? "stdio" : "auto"),
    startsCommand: profile.command !== undefined && profile.url !== undefined,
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

/** What the user has set a field to, and what the pasted text had made of it by then. */
export type Edits = { [Field in keyof ProfileDraft]?: { value: ProfileDraft[Field]; over: ProfileDraft[Field] } };

export function withEdit(edits: Edits, changes: Partial<ProfileDraft>, pasted: ProfileDraft): Edits {
  const made = Object.entries(changes).map(([field, value]) => [field, { value, over: pasted[field as keyof Edits] }]);
  return { ...edits, ...Object.fromEntries(made) };
}

/** An edit holds until the pasted text says something else of its field, so mending that text does not undo it. */
export function edited(pasted: ProfileDraft, edits: Edits): ProfileDraft {
  const holding = Object.entries(edits).filter(
    ([field, { over }]) => JSON.stringify(over) === JSON.stringify(pasted[field as keyof Edits]),
  );
  const env = edits.env ? editedPairs(pasted.env, edits.env.value, edits.env.over) : pasted.env;
  return { ...pasted, env, ...Object.fromEntries(holding.map(([field, { value }]) => [field, value])) };
}

/** Each variable gives way by itself, and a locked one stays locked. */
function editedPairs(pasted: Pair[], own: Pair[], pastedBefore: Pair[]): Pair[] {
  const namesake = (pairs: Pair[], { name }: Pair) => pairs.find((pair) => pair.name === name);
  const merged = pasted.flatMap((pair) =>
    namesake(pastedBefore, pair)?.value === pair.value
      ? (namesake(own, pair) ?? [])
      : { ...pair, secret: namesake(own, pair)?.secret ?? pair.secret },
  );
  return [...merged, ...own.filter((pair) => !namesake(pastedBefore, pair) && !namesake(pasted, pair))];
}

/** The profile to save, with the keys of `original` that the form does not know. Throws what the user must mend. */
export function profileOfDraft(draft: ProfileDraft, original: Profile): { profile: Profile; secret: string[] } {
  const { type, command, args, cwd, env, url, headers, noGetStream, ...kept } = original;
  const isStdio = draft.transport === "stdio";
  if (!isStdio && draft.url.trim() === "") throw new Error("Give the server's URL.");
  const hasCommand = isStdio || draft.startsCommand;
  if (hasCommand && draft.command.trim() === "") throw new Error("Give the command that starts the server.");
  const filled = (pairs: Pair[]) =>
    pairs.filter(({ name, value }) => name || value).map((pair) => ({ ...pair, name: pair.name.trim() }));
  const [variables, ownHeaders] = [hasCommand ? filled(draft.env) : [], isStdio ? [] : filled(draft.headers)];
  const process: Profile = hasCommand
    ? { command: draft.command, args: draft.args, cwd: draft.cwd || undefined, env: recordOf(variables, "variable") }
    : {};
  const connection: Profile = isStdio
    ? { type: type && "stdio" }
    : {
        type: draft.transport === "auto" ? undefined : draft.transport,
        url: draft.url.trim(),
        headers: recordOf(ownHeaders, "header"),
        noGetStream: !draft.getStream || undefined,
        ...accessOfDraft(draft.access, original),
      };
  const profile = {
    ...kept,
    ...process,
    ...connection,
    protocol: draft.protocol === "auto" ? undefined : draft.protocol,
    idleTimeoutSecs: seconds(draft.idleTimeout, "idle"),
    totalTimeoutSecs: seconds(draft.totalTimeout, "total"),
  };
  return { profile, secret: [...variables, ...ownHeaders].filter(({ secret }) => secret).map(({ name }) => name) };
}

function recordOf(pairs: Pair[], noun: string): Record<string, string> | undefined {
  const names = pairs.map(({ name }) => name);
  if (names.includes("")) throw new Error(`A ${noun} has a value but no name.`);
  const repeated = firstRepeated(names);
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
