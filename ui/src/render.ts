// The page of `merak render`: one app in the top left corner, behind the window's own bridge and sandbox.
import { renderRpc, toFailure } from "./backend";
import {
  asHost,
  backdropOf,
  type FrameEmulation,
  type HostId,
  hostContext,
  lookOf,
  maxHeight,
  USUAL,
  widthOf,
} from "./widgets/app/emulation";
import { FIRST_HEIGHT, HeightFollower } from "./widgets/app/resize";
import { frameAttributes, Session } from "./widgets/app/Session";

const WIDEST_PHONE = 430;

async function draw() {
  const { app, input, options } = await renderRpc("render_job", {});
  if (!app.frame) throw new Error("The app has no page");
  const named = { ...USUAL, ...asHost(options.host as HostId), theme: options.theme };
  const width = options.width ?? widthOf(named) ?? 0;
  const emulation: FrameEmulation = width <= WIDEST_PHONE ? { ...named, size: "phone" } : named;
  const box = { width, height: FIRST_HEIGHT };

  const element = document.createElement("iframe");
  for (const [name, value] of Object.entries(frameAttributes(app.frame))) element.setAttribute(name, value);
  Object.assign(element.style, { display: "block", border: "0", width: `${width}px`, height: `${box.height}px` });
  Object.assign(document.documentElement.style, { background: backdropOf(emulation), colorScheme: emulation.theme });
  document.body.append(element);

  const sizer = new HeightFollower();
  const resize = (wanted: number) => {
    const wasLooping = sizer.isLooping;
    box.height = Math.max(1, sizer.next(wanted, box.height, maxHeight(emulation, "inline")));
    element.style.height = `${box.height}px`;
    if (sizer.isLooping && !wasLooping) session.transport.report("resize-loop", { wanted, height: box.height });
  };
  const ignore = () => {};
  const setting = { load: app.load, frame: app.frame, input, emulation };
  const session: Session = new Session(
    element,
    setting,
    hostContext(emulation, "inline", box),
    lookOf(emulation, "inline"),
    {
      resize,
      requestMode: () => "inline",
      // Nobody is there to agree to a link or a download.
      ask: async () => false,
      setSupportedModes: ignore,
      setToolNames: ignore,
      reload: ignore,
      close: ignore,
    },
  );
  if (input.outcome) session.settle(input.outcome);
  await renderRpc("render_settled", {});
  await session.transport.recorded;
  await renderRpc("render_picture", box);
}

void draw().catch((error) => renderRpc("render_failed", { message: toFailure(error).message }));
