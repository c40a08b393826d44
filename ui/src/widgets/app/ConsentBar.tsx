import { useRef, useState } from "react";
import { Button } from "../../components/Button";
import { useSettled } from "../../lib/hooks";
import "./app-consent.css";

/** An app chooses when and where its question appears, so a click that was already on its way must not agree. */
const ARMING_MS = 500;

export type Consent = { question: string; what: string; action: string };
type Asking = Consent & { answer(agrees: boolean): void };

/** One question at a time: while it stands, further ones are declined, so an app cannot swap it under the pointer. */
export function useConsent() {
  const [asking, setAsking] = useState<Asking | null>(null);
  const isBusy = useRef(false);
  const ask = async (consent: Consent) => {
    if (isBusy.current) return false;
    isBusy.current = true;
    const agrees = await new Promise<boolean>((answer) => setAsking({ ...consent, answer }));
    isBusy.current = false;
    setAsking(null);
    return agrees;
  };
  return { asking, ask, isArmed: useSettled(asking, ARMING_MS) === asking };
}

/** No dialog, so that an app can neither block the window nor catch a key that was meant for something else. */
export function ConsentBar({ asking, isArmed }: { asking: Asking; isArmed: boolean }) {
  const { question, what, action, answer } = asking;
  return (
    <div className="app-consent" role="alert">
      <div className="grow">
        <p>{question}</p>
        <pre className="muted">{what}</pre>
      </div>
      <Button onPress={() => answer(false)}>Decline</Button>
      <Button variant="primary" isDisabled={!isArmed} onPress={() => answer(true)}>
        {action}
      </Button>
    </div>
  );
}
