import { useCommand } from "../../backend";
import { Badge } from "../../components/Badge";
import { Disclosure } from "../../components/Disclosure";
import { FailureCard } from "../../components/Problems";
import { Section } from "../../components/Section";
import type { ServerId, ServerView, Skill } from "../../generated/api";
import { formatBytes, plural } from "../../lib/format";
import { serverDeclares } from "../../state/capabilities";
import { Blocks } from "../../widgets/blocks/BlockView";
import "./skills.css";

const TONES = { verified: "ok", unverified: "warning", failed: "error" } as const;

export function SkillsSection({ server }: { server: ServerView }) {
  const hasSkills = serverDeclares(server, "extensions", "io.modelcontextprotocol/skills");
  return hasSkills && server.state === "connected" && <Skills server={server.id} />;
}

function Skills({ server }: { server: ServerId }) {
  const { data, error } = useCommand("skills", { server }, [], { gcTime: 0 });
  const failure = error ?? data?.failure;
  return (
    <Section title={data ? `Skills · ${data.skills.length}` : "Skills"}>
      {failure && <FailureCard failure={failure} />}
      {data?.skills.map((skill, index) => (
        <Disclosure
          key={`${server} ${index}`}
          label={
            <>
              <code className="skill-name grow truncate">{skill.name || skill.uri}</code>
              {skill.problem && <Badge tone="error">invalid</Badge>}
              {skill.files === null ? "dynamic" : plural(skill.files, "file")}
            </>
          }
        >
          <Files server={server} skill={skill} />
        </Disclosure>
      ))}
      {data && data.skills.length > 0 && (
        <p className="muted setting-note">Opening a skill reads its files and checks their digests.</p>
      )}
    </Section>
  );
}

function Files({ server, skill: { uri, description, problem } }: { server: ServerId; skill: Skill }) {
  const { data, error } = useCommand("skill_check", { server, uri }, [], { gcTime: 0 });
  const folder = uri.slice(0, uri.lastIndexOf("/") + 1);
  return (
    <div className="skill stack tight">
      <p className="muted prose">{description}</p>
      {problem && <p className="tone-error prose">{problem}</p>}
      {error && <FailureCard failure={error} />}
      {!data && !error && <p className="muted">Reading its files…</p>}
      {data?.files.map((file, index) => {
        const reply = data.replies[index];
        const label = (
          <>
            <code className="skill-name grow truncate">
              {file.uri.startsWith(folder) ? file.uri.slice(folder.length) : file.uri}
            </code>
            {file.bytes !== null && formatBytes(file.bytes)}
            <Badge tone={TONES[file.verdict]}>{file.verdict}</Badge>
          </>
        );
        return (
          <div key={index} className="skill-file">
            <Disclosure label={label}>
              <div className="documents">{reply && <Blocks document={reply} />}</div>
            </Disclosure>
            {file.problem && <p className="tone-error prose">It {file.problem}</p>}
          </div>
        );
      })}
    </div>
  );
}
