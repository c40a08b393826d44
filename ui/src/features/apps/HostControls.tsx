import { SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { Dialog, DialogTrigger, Popover } from "react-aria-components";
import { rpc } from "../../backend";
import { Button } from "../../components/Button";
import { Checkbox, Input } from "../../components/Input";
import { Select } from "../../components/Select";
import { useOpenApps } from "../../state/apps";
import { attempt } from "../../state/toasts";
import {
  asHost,
  type Emulation,
  FEATURES,
  HOSTS,
  type HostId,
  SIZES,
  type Size,
  USUAL,
  useEmulation,
  widthOf,
} from "../../widgets/app/emulation";
import { Link } from "../../widgets/blocks/Link";

const THEMES = [
  { value: "window", label: "Merak's theme" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
] as const;

const HOST_OPTIONS = Object.entries(HOSTS).map(([value, { label }]) => ({ value: value as HostId, label }));

const sizeOptions = (host: HostId) =>
  (Object.keys(SIZES) as Size[]).map((size) => ({
    value: size,
    label: `${SIZES[size].label} ${widthOf({ host, size }) ?? ""}`.trim(),
  }));

/** Chooses the host that every open app believes it is in. */
export function HostControls({ isSideBySide }: { isSideBySide: boolean }) {
  const [emulation, setEmulation] = useEmulation();
  const apps = useOpenApps();
  const change = (changes: Partial<Emulation>) => setEmulation({ ...emulation, ...changes });
  // An app learns these only as it starts.
  const restartWith = (changes: Partial<Emulation>) => {
    change(changes);
    for (const { load, halted } of apps) if (!halted) attempt(rpc("app_reload", { load }));
  };
  const { host, theme, size, locale, timeZone, chat, streamsInput, off } = emulation;
  const changedFeatures = FEATURES.filter((one) => off.includes(one) !== HOSTS[host].off.includes(one)).length;
  // The toolbar repeats these two where it has the room.
  const look = (
    <>
      <Select label="Host size" value={size} options={sizeOptions(host)} onChange={(size) => change({ size })} />
      <Select label="Host theme" value={theme} options={THEMES} onChange={(theme) => change({ theme })} />
    </>
  );
  return (
    <>
      {!isSideBySide && look}
      <DialogTrigger>
        <Button>
          <SlidersHorizontal size={12} aria-hidden />
          {host === "merak" ? "Host" : `Host: ${HOSTS[host].label}`}
          {changedFeatures > 0 && (
            <span className="tone-warning">
              {changedFeatures}
              <span className="app-toolbar-word"> changed</span>
            </span>
          )}
        </Button>
        <Popover className="popover" offset={4} placement="bottom end">
          <Dialog className="app-host stack" aria-label="Emulated host">
            <Select
              label="Named host"
              value={host}
              options={HOST_OPTIONS}
              onChange={(host) => restartWith(asHost(host))}
            />
            <HostSource host={host} />
            <div className="app-host-grid">
              {look}
              <IntlField name="locale" label="Locale" example={USUAL.locale} value={locale} change={change} />
              <IntlField name="timeZone" label="Time zone" example="Asia/Tokyo" value={timeZone} change={change} />
            </div>
            <Checkbox checked={chat} onChange={(chat) => change({ chat })}>
              Draw a chat around the app
            </Checkbox>
            <Checkbox checked={streamsInput} onChange={(streamsInput) => restartWith({ streamsInput })}>
              Stream the input in parts, as a model does
            </Checkbox>
            <h3 className="eyebrow">Capabilities</h3>
            <div className="app-host-grid mono">
              {FEATURES.map((feature) => (
                <Checkbox
                  key={feature}
                  checked={!off.includes(feature)}
                  onChange={(isOn) =>
                    restartWith({ off: isOn ? off.filter((one) => one !== feature) : [...off, feature] })
                  }
                >
                  {feature}
                </Checkbox>
              ))}
            </div>
            <p className="muted">Changing the host or a capability reloads the open apps.</p>
          </Dialog>
        </Popover>
      </DialogTrigger>
    </>
  );
}

function HostSource({ host }: { host: HostId }) {
  const { remark, date, sources } = HOSTS[host];
  return (
    <p className="muted app-host-source">
      {remark} {date && `As of ${date}: `}
      {sources.map((source) => (
        <Link key={source} href={source}>
          {new URL(source).pathname.split("/").slice(1, 3).join("/")}
        </Link>
      ))}
    </p>
  );
}

type IntlProps = {
  name: "locale" | "timeZone";
  label: string;
  example: string;
  value: string;
  change(changes: Partial<Emulation>): void;
};

/** Apps hear only of values that `Intl` accepts, so a half-typed one does not break them. */
function IntlField({ name, label, example, value, change }: IntlProps) {
  const [text, setText] = useState(value);
  const read = (text: string) => {
    try {
      if (name === "locale") return Intl.getCanonicalLocales(text.trim().replace("_", "-"))[0];
      return new Intl.DateTimeFormat("en", { timeZone: text.trim() }).resolvedOptions().timeZone;
    } catch {
      return undefined;
    }
  };
  const type = (text: string) => {
    setText(text);
    const valid = read(text);
    if (valid) change({ [name]: valid });
  };
  return (
    <div className="stack tight">
      {read(text) ? label : <span className="tone-error">{`${label}, such as ${example}`}</span>}
      <Input aria-label={label} aria-invalid={!read(text)} value={text} onChange={type} />
    </div>
  );
}
