import { isListed, useServers } from "../../backend";
import { Empty } from "../../components/Empty";
import "./sky.css";

export function EmptySky() {
  return (
    <div className="sky sky-empty">
      <WhyEmpty isCharting />
    </div>
  );
}

export function WhyEmpty({ isCharting }: { isCharting: boolean }) {
  const states = useServers().map((server) =>
    server.state === "connected" && !isListed(server) ? "connecting" : server.state,
  );
  const [title, advice] =
    states.includes("connecting") || (isCharting && states.includes("connected"))
      ? ["Waiting for the lists…", "Tools, resources and prompts appear here as they arrive."]
      : states.includes("connected")
        ? ["Nothing is listed yet", "Tools, resources and prompts appear here when a connected server lists them."]
        : [
            "No server is connected",
            `${states.length ? "Connect" : "Add"} one on the left. Its tools appear here as stars: alike ones close together, costly ones large.`,
          ];
  return <Empty title={title}>{advice}</Empty>;
}
