import { Section } from "../../components/Section";
import type { EvalReport } from "../../generated/api";
import { NO_CALL } from "./wording";

/** A row for each tool that a case wants, and a column for each that was chosen. */
export function Matrix({ report: { model, matrix }, namesModel }: { report: EvalReport; namesModel: boolean }) {
  if (matrix.length === 0) return null;
  const rows = [...new Set(matrix.map(({ wanted }) => wanted))];
  const columns = [...new Set([...rows, ...matrix.map(({ chosen }) => chosen)])];
  const counts = new Map(matrix.map(({ wanted, chosen, runs }) => [JSON.stringify([wanted, chosen]), runs]));
  return (
    <Section title={namesModel ? `Wanted, and chosen by ${model}` : "Wanted, and chosen"}>
      <table className="eval-matrix mono">
        <thead>
          <tr>
            <td />
            {columns.map((chosen) => (
              <th key={chosen ?? ""} scope="col" title={chosen ?? NO_CALL}>
                {chosen ?? NO_CALL}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((wanted) => (
            <tr key={wanted ?? ""}>
              <th scope="row">{wanted ?? NO_CALL}</th>
              {columns.map((chosen) => {
                const runs = counts.get(JSON.stringify([wanted, chosen]));
                return (
                  <td key={chosen ?? ""} data-choice={runs && (wanted === chosen ? "right" : "wrong")}>
                    {runs}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}
