import { memo } from "react";
import { rpc } from "../../backend";
import { Disclosure } from "../../components/Disclosure";
import { JsonText } from "../../components/JsonText";
import { Facts, Section } from "../../components/Section";
import { Select } from "../../components/Select";
import type { Handshake, ServerId, ServerView } from "../../generated/api";
import { asObject, indentJson, parseJson } from "../../lib/json";
import { isReachable } from "../../state/servers";
import { attempt } from "../../state/toasts";
import { TRANSPORTS } from "./profile";

const LOG_LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];
const FIRST_MODERN_REVISION = "2026-07-28";

export function HandshakeFacts({ server, handshake }: { server: ServerView; handshake: Handshake }) {
  const capabilities = [...(asObject(parseJson(handshake.capabilities).value)?.keys() ?? [])];
  const takesLogLevel = capabilities.includes("logging") || handshake.revision >= FIRST_MODERN_REVISION;
  return (
    <Section title="Handshake">
      <Facts
        facts={[
          ["Server", [handshake.name, handshake.version].filter(Boolean).join(" ")],
          ["Protocol", `${handshake.revision}${handshake.pinned ? " (pinned)" : ""}`],
          ["Transport", TRANSPORTS[handshake.transport]],
          ["Capabilities", capabilities.join(", ") || "none"],
          [
            "Log level",
            isReachable(server) && takesLogLevel && <LogLevel key="level" server={server.id} level={server.logLevel} />,
          ],
        ]}
      />
      <Disclosure label="Capabilities in full">
        <pre className="well">
          <JsonText text={indentJson(handshake.capabilities)} />
        </pre>
      </Disclosure>
      {handshake.instructions && (
        <Disclosure label="Instructions">
          <p className="well prose">{handshake.instructions}</p>
        </Disclosure>
      )}
    </Section>
  );
}

/** Memoised, because it takes longer to render than the rest of the pane. */
const LogLevel = memo(({ server, level }: { server: ServerId; level: string | null }) => (
  <Select
    label="Log level"
    className="log-level"
    value={level ?? "unset"}
    options={[
      ...(level ? [] : [{ value: "unset", label: "server's default" }]),
      ...LOG_LEVELS.map((value) => ({ value, label: value })),
    ]}
    onChange={(level) => attempt(rpc("server_log_level", { server, level }))}
  />
));
