import { SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { Dialog, DialogTrigger, Popover } from "react-aria-components";
import { rpc } from "../../backend";
import { Button } from "../../components/Button";
import { Checkbox, Input } from "../../components/Input";
import { Select } from "../../components/Select";
import { attempt } from "../../state/toasts";
import { useOpenApps } from "./actions";
import { type Emulation, FEATURES, SIZES, USUAL, useEmulation } from "./emulation";

const THEMES = [
  { value: "window", label: "Merak's theme" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
] as const;

const SIZE_OPTIONS = Object.entries(SIZES).map(([value, { label }]) => ({ value: value as Emulation["size"], label }));

/** Chooses the host that every open app believes it is in. */
export function HostControls() {
  const [emulation, setEmulation] = useEmulation();
  const apps = useOpenApps();
  const change = (changes: Partial<Emulation>) => setEmulation({ ...emulation, ...changes });
  // An app learns these only as it starts.
  const restartWith = (changes: Partial<Emulation>) => {
    change(changes);
    for (const { id, halted } of apps) if (!halted) attempt(rpc("app_reload", { app: id }));
  };
  const { theme, size, locale, timeZone, chat, streamsInput, off } = emulation;
  // The toolbar repeats these two where it has the room.
  const look = (
    <>
      <Select label="Host size" value={size} options={SIZE_OPTIONS} onChange={(size) => change({ size })} />
      <Select label="Host theme" value={theme} options={THEMES} onChange={(theme) => change({ theme })} />
    </>
  );
  return (
    <>
      {look}
      <DialogTrigger>
        <Button>
          <SlidersHorizontal size={12} aria-hidden />
          Host{off.length > 0 && <span className="tone-warning">{off.length} off</span>}
        </Button>
        <Popover className="popover" offset={4} placement="bottom end">
          <Dialog className="app-host stack" aria-label="Emulated host">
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
            <p className="muted">Changing a capability reloads the open apps.</p>
          </Dialog>
        </Popover>
      </DialogTrigger>
    </>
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
