import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { ImportPrompt } from "../../features/hosts/ImportPrompt";
import { addServer } from "../../features/servers/actions";
import { tryCoffee } from "../../state/apps";
import { openCaptureFile } from "../../state/captures";
import { attempt } from "../../state/toasts";

/** The middle pane until there is a server. */
export function Welcome() {
  const actions = (
    <>
      <Button variant="primary" onPress={addServer}>
        Add a server
      </Button>
      <Button onPress={() => attempt(tryCoffee([], { overSky: true }))}>Try the coffee app</Button>
      <Button onPress={openCaptureFile}>Open a capture</Button>
    </>
  );
  return (
    <div className="welcome">
      <svg viewBox="0 0 260 120" width="260" aria-hidden="true">
        <path d="M10 44 58 22 94 34 138 52 146 94 216 100 238 42 138 52" />
        <g>
          <circle cx="10" cy="44" r="3" />
          <circle cx="58" cy="22" r="3" />
          <circle cx="94" cy="34" r="3" />
          <circle cx="138" cy="52" r="2" />
          <circle cx="146" cy="94" r="2.5" />
          <circle cx="238" cy="42" r="3.5" />
        </g>
        <path
          className="merak"
          d="M216 86c1.4 9.8 4.2 12.6 14 14-9.8 1.4-12.6 4.2-14 14-1.4-9.8-4.2-12.6-14-14 9.8-1.4 12.6-4.2 14-14Z"
        />
      </svg>
      <Empty title="Point Merak at an MCP server" action={actions}>
        Paste the command line that starts it, or its URL. Every byte in both directions lands on the timeline below.
      </Empty>
      <ImportPrompt />
    </div>
  );
}
