import { FolderOpen, X } from "lucide-react";
import { useState } from "react";
import { pickPath } from "../../backend";
import { IconButton } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { Setting } from "../../components/Section";
import { Select } from "../../components/Select";
import { isWholeSecret } from "../../lib/storedSecrets";
import { attempt } from "../../state/toasts";
import { type AccessDraft, type AccessKey, NETWORK_KEYS } from "./access";
import { SettingInput } from "./SettingInput";

const GRANTS = [
  { value: "authorization-code", label: "In the browser, when the server asks" },
  { value: "client-credentials", label: "With client credentials" },
  { value: "off", label: "Never" },
] as const;

type Props = { draft: AccessDraft; onChange: (draft: AccessDraft) => void };

/** Folded away until a profile has any of it, since most servers need none. */
export function AccessFields({ draft, onChange }: Props) {
  const field = (key: AccessKey) => ({
    value: draft[key],
    onChange: (text: string) => onChange({ ...draft, [key]: text }),
  });
  const usesBrowser = draft.grant === "authorization-code";
  const hasClient = [draft.clientId, draft.clientMetadataUrl, draft.scopes, draft.issuer, draft.redirectUri].some(
    Boolean,
  );
  return (
    <>
      <Disclosure label="OAuth" initiallyOpen={!usesBrowser || hasClient}>
        <Setting name="Sign in">
          <Select
            label="Sign in"
            value={draft.grant}
            options={GRANTS}
            onChange={(grant) => onChange({ ...draft, grant })}
          />
        </Setting>
        {draft.grant !== "off" && (
          <>
            <Field
              name="Client ID"
              hint={usesBrowser ? "registered automatically" : "required"}
              {...field("clientId")}
            />
            <Field name="Client secret" hint="none" kind="secret" {...field("clientSecret")} />
            <Field name="Private key" hint="PEM file, in place of a secret" kind="file" {...field("privateKeyFile")} />
            <Field name="Metadata URL" hint="https address of a client ID document" {...field("clientMetadataUrl")} />
            <Field name="Scopes" hint="those that the server names" {...field("scopes")} />
            <Field name="Issuer" hint="the first that the server names" {...field("issuer")} />
            {usesBrowser && (
              <Field name="Redirect URI" hint="http://127.0.0.1:PORT/callback" {...field("redirectUri")} />
            )}
          </>
        )}
      </Disclosure>
      <Disclosure label="TLS and proxy" initiallyOpen={NETWORK_KEYS.some((key) => draft[key])}>
        <Field name="CA file" hint="PEM file, trusted besides the system's" kind="file" {...field("caFile")} />
        <Field name="Certificate" hint="PEM file of a client certificate" kind="file" {...field("clientCertFile")} />
        <Field name="Its key" hint="in the certificate's file" kind="file" {...field("clientKeyFile")} />
        <Field name="Proxy" hint="as HTTPS_PROXY says; or a URL, or none" {...field("proxy")} />
      </Disclosure>
    </>
  );
}

type FieldProps = {
  name: string;
  hint: string;
  kind?: "file" | "secret";
  value: string;
  onChange: (text: string) => void;
};

function Field({ name, hint, kind, value, onChange }: FieldProps) {
  const [stored, setStored] = useState(isWholeSecret(value) ? value : undefined);
  const remove = () => {
    setStored(undefined);
    onChange("");
  };
  const browse = async () => onChange((await pickPath("file", value || null)) ?? value);
  return (
    <Setting name={name}>
      <div className="row">
        <SettingInput
          aria-label={name}
          type={kind === "secret" ? "password" : "text"}
          placeholder={hint}
          stored={stored}
          value={value}
          onChange={onChange}
        />
        {stored && <IconButton icon={X} label={`Remove: ${name}`} onPress={remove} />}
        {kind === "file" && (
          <IconButton icon={FolderOpen} label={`Choose: ${name}`} onPress={() => attempt(browse())} />
        )}
      </div>
    </Setting>
  );
}
