import { useCallback, useEffect, useState } from "react";
import type { ServerId } from "../../generated/api";
import { useSelection } from "../../state/selection";

/** The server that was selected as a whole. It stays forward until something beyond it is wanted. */
export function useForward() {
  const [forward, setForward] = useState<ServerId>();
  useEffect(() => {
    return useSelection.subscribe((now, before) => {
      if (now.filter !== before.filter) return;
      if (now.search !== before.search || now.search) setForward(undefined);
      else if (now.detail === "server") setForward(now.server ?? undefined);
      else if (now.server !== before.server || now.range) setForward(undefined);
    });
  }, []);
  return [forward, useCallback(() => setForward(undefined), [])] as const;
}
