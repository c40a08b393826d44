import { Badge } from "../../components/Badge";
import { Input } from "../../components/Input";
import { Select } from "../../components/Select";
import type { ConfigView, Failure, HostEntry, HostInput } from "../../generated/api";
import { titleOf, useHosts } from "../../state/hosts";

/** What the user has said about an entry, and how importing it went. */
export type Choice = {
  isLeftOut?: boolean;
  answers?: Record<string, string>;
  savedAs?: string | null;
  failure?: Failure | null;
};

const savedName = (entry: HostEntry, choice?: Choice) => entry.savedAs ?? choice?.savedAs ?? null;

const isImportable = (entry: HostEntry, choice?: Choice) => !entry.failure && savedName(entry, choice) === null;

/** Without the values that were typed for it then, an entry cannot be compared with the saved server of its name. */
const mayBeSaved = (entry: HostEntry) => entry.isNameTaken && entry.inputs.length > 0;

export const isPicked = (entry: HostEntry, choice?: Choice) =>
  isImportable(entry, choice) && !(choice?.isLeftOut ?? mayBeSaved(entry));

type Props = {
  configs: ConfigView[];
  /** By the id of their entry. */
  choices: Record<string, Choice>;
  onChange: (choices: Record<string, Choice>) => void;
};

export function ConfigList({ configs, choices, onChange }: Props) {
  const hosts = useHosts();
  return configs.map(({ path, host, isGuess, notes, entries, failure }) => (
    <section key={path} className="host-config">
      <header className="row">
        <h3>{titleOf(hosts, host) ?? "Not read"}</h3>
        {isGuess && <Badge title="Guessed from the content. It decides how variables expand.">a guess</Badge>}
        <span className="grow truncate muted host-path" title={path ?? undefined}>
          <bdi>{path}</bdi>
        </span>
      </header>
      {failure && <Refusal failure={failure} />}
      {notes.map((note) => (
        <p key={note} className="tone-warning host-note">
          {note}
        </p>
      ))}
      <ul>
        {entries.map((entry) => (
          <EntryRow
            key={entry.id}
            entry={entry}
            choice={choices[entry.id] ?? {}}
            onChange={(choice) => onChange({ ...choices, [entry.id]: choice })}
          />
        ))}
      </ul>
    </section>
  ));
}

function EntryRow({ entry, choice, onChange }: { entry: HostEntry; choice: Choice; onChange: (to: Choice) => void }) {
  const savedAs = savedName(entry, choice);
  const isChecked = isPicked(entry, choice);
  const failure = entry.failure ?? (isChecked ? choice.failure : null);
  return (
    <li className="host-entry">
      <label className="row">
        <input
          type="checkbox"
          aria-label={`Import ${entry.name}`}
          checked={isChecked}
          disabled={!isImportable(entry, choice)}
          onChange={() => onChange({ ...choice, isLeftOut: isChecked })}
        />
        <span className="host-name truncate">{entry.name}</span>
        <code className="grow muted prose">{entry.target}</code>
        {savedAs !== null && <Badge tone="ok">{savedAs === entry.name ? "saved" : `saved as ${savedAs}`}</Badge>}
        {isImportable(entry, choice) && entry.isNameTaken && (
          <Badge title="A saved server has this name. Importing adds another, with a number.">name in use</Badge>
        )}
      </label>
      {isChecked &&
        entry.notes.map((note) => (
          <p key={note} className="muted host-note">
            {note}
          </p>
        ))}
      {isChecked &&
        entry.inputs.map((input) => (
          <Question
            key={input.id}
            label={`${entry.name}: ${input.id}`}
            input={input}
            value={choice.answers?.[input.id] ?? ""}
            onChange={(text) =>
              onChange({ ...choice, failure: null, answers: { ...choice.answers, [input.id]: text } })
            }
          />
        ))}
      {failure && <Refusal failure={failure} />}
    </li>
  );
}

type QuestionProps = { label: string; input: HostInput; value: string; onChange: (text: string) => void };

function Question({ label, input, value, onChange }: QuestionProps) {
  const hint = (!input.secret && input.default) || (input.required && input.default === null ? "required" : "optional");
  return (
    <div className="host-input">
      <code className="truncate" title={input.id}>
        {input.id}
      </code>
      {input.options.length > 0 ? (
        <Select
          label={label}
          value={value || (input.default ?? "")}
          options={input.options.map((option) => ({ value: option, label: option }))}
          onChange={onChange}
        />
      ) : (
        <Input
          aria-label={label}
          type={input.secret ? "password" : "text"}
          placeholder={hint}
          value={value}
          onChange={onChange}
        />
      )}
      {input.description && <p className="muted host-note">{input.description}</p>}
    </div>
  );
}

function Refusal({ failure: { message, fix } }: { failure: Failure }) {
  return (
    <p className="tone-error prose host-note host-refusal" role="alert">
      {message}. {fix}
    </p>
  );
}
