import { useMemo } from "react";
import { Button } from "../../components/Button";
import { answer, draftKey } from "../../state/questions";
import { attempt } from "../../state/toasts";
import { useViewState } from "../../state/viewState";
import { blankDraft, type Draft, draftOf, draftText, firstProblem } from "../../widgets/form/draft";
import { Form } from "../../widgets/form/Form";
import { rootShape, type Shape } from "../../widgets/schema/shape";
import { ElicitationFooter, type QuestionProps } from "./Footer";

export function FormQuestion({ id, question: { message, schema } }: QuestionProps) {
  const shape = useMemo(() => rootShape(schema), [schema]);
  const initial = useMemo(() => withDefaults(shape), [shape]);
  const [draft, setDraft] = useViewState(draftKey(id), initial);
  const problem = firstProblem(draft);
  return (
    <>
      <div className="question-body stack">
        <p className="prose">{message}</p>
        <Form shape={shape} draft={draft} onChange={setDraft} />
      </div>
      {problem && (
        <p className="question-problem tone-error" role="alert">
          {problem}
        </p>
      )}
      <ElicitationFooter id={id}>
        <Button
          variant="primary"
          isDisabled={problem !== undefined}
          onPress={() => attempt(answer(id, { action: "accept", content: draftText(draft) }))}
        >
          Accept
        </Button>
      </ElicitationFooter>
    </>
  );
}

/** Unlike a tool's, an elicitation's defaults are the client's to fill in, for optional fields too. */
function withDefaults(shape: Shape): Draft {
  const blank: Draft = shape.kind === "json" ? { as: "json", text: "{}" } : blankDraft(shape);
  if (shape.kind !== "object" || blank.as !== "object") return blank;
  const declared = blank.declared.map((entry, index) => {
    const field = shape.properties[index]?.shape();
    const fallback = field?.keywords.get("default");
    return field && fallback !== undefined ? { ...entry, value: draftOf(fallback, field) } : entry;
  });
  return { ...blank, declared };
}
