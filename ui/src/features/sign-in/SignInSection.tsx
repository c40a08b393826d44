import { Check, CircleDashed, X } from "lucide-react";
import { rpc, useCommand } from "../../backend";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { FailureCard } from "../../components/Problems";
import { Facts, Section } from "../../components/Section";
import type { ServerView, SignedIn, SignInStep } from "../../generated/api";
import { formatDay } from "../../lib/format";
import { revealRecord } from "../../state/timeline";
import { attempt } from "../../state/toasts";
import "./sign-in.css";

const MARKS = { running: CircleDashed, done: Check, failed: X };

/** Who the user is to an HTTP server, and each step by which the latest sign-in got there or did not. */
export function SignInSection({ server }: { server: ServerView }) {
  const input = { server: server.id };
  const { data, error } = useCommand("sign_in", server.profile.url ? input : null, ["servers"]);
  if (error) return <FailureCard failure={error} />;
  if (!data?.usesOauth) return null;
  const { signedIn, steps, failure } = data;
  const isRunning = steps.some(({ state }) => state === "running");
  const action = (label: string, command: "sign_in_start" | "sign_in_cancel" | "sign_out") => (
    <Button variant="quiet" onPress={() => attempt(rpc(command, input))}>
      {label}
    </Button>
  );
  const actions = isRunning ? (
    action("Cancel", "sign_in_cancel")
  ) : (
    <>
      {action(signedIn ? "Sign in again" : "Sign in", "sign_in_start")}
      {signedIn && action("Sign out", "sign_out")}
    </>
  );
  const needsAttention = isRunning || failure !== null;
  return (
    <Section title="Sign-in" aside={actions}>
      {failure && failure.message !== server.failure?.message && <FailureCard failure={failure} />}
      {signedIn ? <Account {...signedIn} /> : !needsAttention && <p className="muted sign-in-note">Not signed in.</p>}
      {steps.length > 0 && (
        <Disclosure key={String(needsAttention)} label={`Steps · ${steps.length}`} initiallyOpen={needsAttention}>
          <ol className="sign-in-steps">
            {steps.map((step, index) => (
              <Step key={index} step={step} capture={server.run?.capture ?? null} />
            ))}
          </ol>
        </Disclosure>
      )}
    </Section>
  );
}

function Account({ issuer, clientId, clientOrigin, scopes, expires, renews }: SignedIn) {
  const renewal = renews ? ", then renewed" : ", then a new sign-in";
  return (
    <Facts
      facts={[
        ["Issuer", issuer],
        ["Client", `${clientId}\n${clientOrigin}`],
        ["Scopes", scopes.join(" ") || "none"],
        ["Expires", expires === null ? "not said" : formatDay(expires) + renewal],
      ]}
    />
  );
}

function Step({ step: { stage, state, lines }, capture }: { step: SignInStep; capture: string | null }) {
  const Mark = MARKS[state];
  return (
    <li data-state={state}>
      <Mark size={13} role="img" aria-label={state} />
      <h4>{stage}</h4>
      {lines.map(({ text, seq }, index) =>
        seq !== null && capture ? (
          <button key={index} type="button" title="Show on the timeline" onClick={() => revealRecord({ capture, seq })}>
            {text}
          </button>
        ) : (
          <p key={index}>{text}</p>
        ),
      )}
    </li>
  );
}
