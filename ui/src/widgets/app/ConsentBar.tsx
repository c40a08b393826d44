import { useRef, useState } from "react";
import { Button } from "../../components/Button";
import "./app-consent.css";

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
  return [asking, ask] as const;
}

/** No dialog, so that an app can neither block the window nor catch a key that was meant for something else. */
export function ConsentBar({ asking: { question, what, action, answer } }: { asking: Asking }) {
  return (
    <div className="app-consent" role="alert">
      <div className="grow">
        <p>{question}</p>
        <pre className="muted">{what}</pre>
      </div>
      <Button onPress={() => answer(false)}>Decline</Button>
      <Button variant="primary" onPress={() => answer(true)}>
        {action}
      </Button>
    </div>
  );
}
