import "./cost.css";

export type Share = { label: string; tokens: number; color: string };

/** Parts of a whole, side by side. What they leave of `whole` stays empty. */
export function ShareBar({ shares, whole }: { shares: Share[]; whole: number }) {
  return (
    <span className="share-bar" aria-hidden="true">
      {shares.map(
        ({ label, tokens, color }) =>
          tokens > 0 && (
            <span key={label} title={label} style={{ width: `${(100 * tokens) / whole}%`, background: color }} />
          ),
      )}
    </span>
  );
}
