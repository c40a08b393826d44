import type { GrantType, OAuthOptions, Profile } from "../../generated/api";

const CLIENT_KEYS = ["clientId", "clientSecret", "privateKeyFile", "clientMetadataUrl", "issuer"] as const;
export const NETWORK_KEYS = ["caFile", "clientCertFile", "clientKeyFile", "proxy"] as const;

export type AccessKey = (typeof CLIENT_KEYS)[number] | (typeof NETWORK_KEYS)[number] | "scopes" | "redirectUri";

/** A profile's OAuth, TLS and proxy settings as their form holds them. */
export type AccessDraft = Record<AccessKey, string> & { grant: GrantType | "off" };

const redirectOf = ({ redirectUri, callbackPort }: OAuthOptions) =>
  redirectUri ?? (callbackPort === undefined ? "" : `http://localhost:${callbackPort}/callback`);

export function draftOfAccess(profile: Profile): AccessDraft {
  const oauth = profile.oauth ?? {};
  return {
    ...byKey(CLIENT_KEYS, (key) => oauth[key] ?? ""),
    ...byKey(NETWORK_KEYS, (key) => profile[key] ?? ""),
    grant: oauth.enabled === false ? "off" : (oauth.grant ?? "authorization-code"),
    scopes: oauth.scopes?.join(" ") ?? "",
    redirectUri: redirectOf(oauth),
  };
}

/** The keys to save. Those of `original` that the form does not know, or has not changed, stay as they are. */
export function accessOfDraft(draft: AccessDraft, original: Profile): Profile {
  const given = (key: AccessKey) => draft[key].trim() || undefined;
  const before = original.oauth ?? {};
  const isNew = draft.grant !== draftOfAccess(original).grant;
  const oauth: OAuthOptions = {
    ...before,
    ...byKey(CLIENT_KEYS, given),
    scopes: given("scopes")?.split(/\s+/),
    ...(isNew && {
      enabled: draft.grant === "off" ? false : undefined,
      grant: draft.grant === "client-credentials" ? draft.grant : undefined,
    }),
    ...(draft.redirectUri !== redirectOf(before) && { redirectUri: given("redirectUri"), callbackPort: undefined }),
  };
  const isEmpty = Object.values(oauth).every((value) => value === undefined);
  return { ...byKey(NETWORK_KEYS, given), oauth: isEmpty ? undefined : oauth };
}

function byKey<Key extends string, Value>(keys: readonly Key[], read: (key: Key) => Value) {
  return Object.fromEntries(keys.map((key) => [key, read(key)])) as Record<Key, Value>;
}
