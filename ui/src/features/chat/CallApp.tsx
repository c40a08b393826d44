import { Minimize2 } from "lucide-react";
import { rpc } from "../../backend";
import { Button, IconButton } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { Findings } from "../../components/Problems";
import type { AppView, ChatCallView } from "../../generated/api";
import { plural } from "../../lib/format";
import { useChatApp } from "../../state/apps";
import { attempt } from "../../state/toasts";
import { backdropOf, useFrameEmulation } from "../../widgets/app/emulation";
import { reloadApp, useLiveApp } from "../../widgets/app/useLiveApp";

/** The app of one call, live in the conversation. */
export function CallApp({ call }: { call: ChatCallView }) {
  const app = useChatApp(call.appCall);
  if (app) return <LiveApp key={app.id} latest={app} />;
  if (!call.hasApp) return null;
  return (
    <p className="chat-app-closed row muted">
      This call's app is closed.
      <Button onPress={() => attempt(rpc("chat_show_app", { call: call.place }))}>Show the app</Button>
    </p>
  );
}

function LiveApp({ latest }: { latest: AppView }) {
  const { app, frame, mode, requestMode } = useLiveApp(latest, `app-mode:${latest.id}`);
  const emulation = useFrameEmulation();
  const colors: Record<string, string> = { "--backdrop": backdropOf(emulation) };
  const faults = app.findings.filter(({ severity }) => severity !== "info");
  return (
    <section
      className="chat-app"
      aria-label={`App ${app.item.key}`}
      data-mode={mode}
      data-step={app.step}
      style={colors}
    >
      {mode !== "inline" && (
        <header className="row">
          <code className="grow truncate">{app.item.key}</code>
          <IconButton icon={Minimize2} label="Back to the conversation" onPress={() => requestMode("inline")} />
        </header>
      )}
      {frame({ emulation, width: undefined })}
      {faults.length > 0 && (
        <Disclosure
          key={String(app.halted)}
          initiallyOpen={app.halted}
          label={`${plural(faults.length, "finding")} in this app`}
        >
          <Findings findings={faults} />
          <p>
            <Button onPress={() => reloadApp(app)}>Reload the app</Button>
          </p>
        </Disclosure>
      )}
    </section>
  );
}
