import { ChevronLeft, ChevronRight, ListTree, Minus } from "lucide-react";
import { useCommand, useServer } from "../../backend";
import { Badge } from "../../components/Badge";
import { Boundary } from "../../components/Boundary";
import { Button, IconButton } from "../../components/Button";
import type { QuestionKind, QuestionRef } from "../../generated/api";
import { plural } from "../../lib/format";
import { useShortcut } from "../../lib/hooks";
import { showQuestion, useQuestions, useTray } from "../../state/questions";
import { revealRecord } from "../../state/timeline";
import { ServerDot } from "../../widgets/ServerDot";
import { WaitingCard } from "../../widgets/WaitingCard";
import { FormQuestion } from "./FormQuestion";
import { SamplingQuestion } from "./SamplingQuestion";
import { UrlQuestion } from "./UrlQuestion";

const KINDS = {
  form: { label: "elicitation", Body: FormQuestion },
  url: { label: "URL elicitation", Body: UrlQuestion },
  prerequisite: { label: "URL required", Body: UrlQuestion },
  sampling: { label: "sampling", Body: SamplingQuestion },
} satisfies Record<QuestionKind, unknown>;

/** Servers' questions wait here. It takes no focus and blocks nothing, so other work goes on. */
export function QuestionTray() {
  const questions = useQuestions();
  const { shown, foldedAt } = useTray();
  const question = questions.find(({ id }) => id === shown) ?? questions[0];
  useShortcut("Mod+j", () => question && showQuestion(question.id));
  if (!question) return null;
  if (questions.every(({ id }) => id <= foldedAt)) {
    return (
      <Button variant="primary" className="question-pill" onPress={() => showQuestion(question.id)}>
        {plural(questions.length, "question")} waiting
      </Button>
    );
  }
  return <Card question={question} all={questions} />;
}

function Card({ question: { id, server: serverId }, all }: { question: QuestionRef; all: QuestionRef[] }) {
  const { data: question } = useCommand("question", { id }, [], { gcTime: 0 });
  const server = useServer(serverId);
  const name = server?.name;
  const place = all.findIndex((other) => other.id === id);
  const turn = (by: number) => useTray.setState({ shown: all.at((place + by) % all.length)?.id ?? null });
  const fold = () => useTray.setState({ foldedAt: all.at(-1)?.id ?? id });
  const kind = question && KINDS[question.kind];
  return (
    <WaitingCard
      aria-label={`Question from ${name}`}
      onKeyDown={({ key, defaultPrevented }) => key === "Escape" && !defaultPrevented && fold()}
    >
      <header className="row">
        {server && <ServerDot server={server} />}
        <h2 className="truncate" aria-live="polite">
          {name} asks
        </h2>
        {kind && <Badge>{kind.label}</Badge>}
        {question?.key && <code className="muted truncate">{question.key}</code>}
        <span className="question-tools">
          {all.length > 1 && (
            <>
              <IconButton data-repeats icon={ChevronLeft} label="Previous question" onPress={() => turn(-1)} />
              <span className="muted">
                {place + 1} of {all.length}
              </span>
              <IconButton data-repeats icon={ChevronRight} label="Next question" onPress={() => turn(1)} />
            </>
          )}
          <IconButton
            icon={ListTree}
            label="Show on the timeline"
            onPress={() => question && revealRecord(question.record)}
          />
          <IconButton icon={Minus} label="Answer later" onPress={fold} />
        </span>
      </header>
      <Boundary key={id}>
        {question && kind && server && <kind.Body id={id} question={question} server={server} />}
      </Boundary>
    </WaitingCard>
  );
}
