import clsx from "clsx";
import { useCallback, useRef } from "react";
import { rpc } from "../../backend";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { plural } from "../../lib/format";
import { attempt } from "../../state/toasts";
import { useArrangement, useLensName, useMeasure } from "./choices";
import { WhyEmpty } from "./EmptySky";
import { Legend } from "./Legend";
import { SkyCanvas } from "./SkyCanvas";
import { SkyNote } from "./SkyNote";
import { SkyToolbar } from "./SkyToolbar";
import type { Stage } from "./Stage";
import { useForward } from "./useForward";
import { useSky } from "./useSky";
import "./sky.css";

export function SkyView() {
  const [[mode, setMode], [measure], [lensName]] = [useArrangement(), useMeasure(), useLensName()];
  const stage = useRef<Stage>(null);
  const [forward, releaseForward] = useForward();
  const { layout, chart, schema, traffic, trace, searched } = useSky({ mode, measure, lensName, forward });
  const { refetch } = layout;
  const layOutAfresh = useCallback(() => attempt(rpc("sky_forget", {}).then(() => refetch())), [refetch]);
  const showAll = useCallback(() => {
    releaseForward();
    stage.current?.telescope.fit();
  }, [releaseForward]);

  if (layout.error) {
    return (
      <Empty title="The sky could not be drawn" action={<Button onPress={() => refetch()}>Try again</Button>}>
        {layout.error.message}
      </Empty>
    );
  }
  const { sky, leftOut = 0 } = layout.data ?? {};
  const note =
    (lensName === "chat" && "No calls in the open chat yet: ask a model in Chat") ||
    (measure !== "tokens" && traffic?.size === 0 && "No calls yet: run a tool") ||
    (leftOut > 0 && `${plural(leftOut, "tool")} with no known flow left out`);
  return (
    <div className={clsx("sky", !chart && "sky-empty")}>
      {chart ? (
        <SkyCanvas chart={chart} schema={schema} traffic={traffic} stage={stage} onShowAll={showAll} />
      ) : leftOut > 0 ? (
        <NoFlow onLeave={() => setMode("server")} />
      ) : (
        <WhyEmpty isCharting={layout.isFetching} />
      )}
      {/* Laid out ahead, so that the first sky does not wait for them. */}
      <div style={{ visibility: chart ? undefined : "hidden" }}>
        <SkyToolbar stage={stage} onShowAll={showAll} onLayOutAfresh={layOutAfresh} />
        {chart && <SkyNote chart={chart} searched={searched} trace={trace} otherwise={note} onShowAll={showAll} />}
        <Legend chart={chart} method={sky?.method ?? "words"} />
      </div>
    </div>
  );
}

function NoFlow({ onLeave }: { onLeave: () => void }) {
  return (
    <Empty title="No result is known to feed an argument" action={<Button onPress={onLeave}>Arrange by server</Button>}>
      Give a call a value from an earlier result, or declare an <code>outputSchema</code>, and the flow shows here.
    </Empty>
  );
}
