import { useState } from "react";
import { Button } from "../../components/Button";
import { Facts, Section } from "../../components/Section";
import type { ServerView } from "../../generated/api";
import { hideSecrets } from "../../lib/storedSecrets";
import { ClientDialog } from "./ClientDialog";
import { CAPABILITIES, placeOf } from "./options";

/** What sort of client Merak is to this server. */
export function ClientSection({ server }: { server: ServerView }) {
  const [isEditing, setEditing] = useState(false);
  const { without = [], roots = [], samplingAnswer, requestMeta } = server.profile;
  const withheld = without.map((capability) => CAPABILITIES[capability]);
  const change = (
    <Button variant="quiet" aria-label="Change the client" onPress={() => setEditing(true)}>
      Change…
    </Button>
  );
  return (
    <Section title="Merak as client" aside={change}>
      <Facts
        facts={[
          ["Offers", without.length > 0 ? `every capability but ${withheld.join(", ")}` : "every capability"],
          ["Roots", roots.map(placeOf).join("\n") || "none"],
          ["Sampling", !without.includes("sampling") && (samplingAnswer?.slice(0, 200) ?? "answered by hand")],
          ["_meta", hideSecrets(requestMeta)?.slice(0, 200)],
        ]}
      />
      {isEditing && <ClientDialog server={server} onClose={() => setEditing(false)} />}
    </Section>
  );
}
