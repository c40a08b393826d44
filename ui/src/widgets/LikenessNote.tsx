import { FolderOpen } from "lucide-react";
import { memo } from "react";
import { rpc } from "../backend";
import { Button, IconButton } from "../components/Button";
import type { EmbeddingsProgress, LikenessMethod } from "../generated/api";
import { downloadEmbeddings, installEmbeddingsFromFolder, useEmbeddings } from "../state/embeddings";
import { attempt } from "../state/toasts";
import "./likeness-note.css";

const megabytes = (bytes: number) => Math.round(bytes / 1e6);

/** Says how likeness is judged, and offers the model that judges it by meaning. */
export const LikenessNote = memo(({ method }: { method: LikenessMethod }) => {
  const embeddings = useEmbeddings();
  if (!embeddings) return <div className="likeness-note" />;
  const { model, hub, bytes, isInstalled, download, reading, failure } = embeddings;
  const size = `${megabytes(bytes)} MB`;
  return (
    <div className="likeness-note row muted" data-method={method}>
      <span
        title={method === "meaning" ? `Judged by ${model}, on this machine` : "Judged by the words that items share"}
      >
        Likeness by {method}
      </span>
      {download ? (
        <>
          <Meter label="Download" progress={download} />
          <span className="truncate">
            {megabytes(download.done)} of {size}
          </span>
          <Button variant="quiet" onPress={() => attempt(rpc("embeddings_cancel", {}))}>
            Cancel
          </Button>
        </>
      ) : isInstalled && !failure ? (
        reading && (
          <>
            <Meter label="Definitions read" progress={reading} />
            <span className="truncate">The model is reading</span>
          </>
        )
      ) : (
        <>
          <span title={`Downloads ${model} from ${hub}. It runs on this machine.`}>
            <Button variant="quiet" className="likeness-offer" onPress={downloadEmbeddings}>
              {failure ? "Download again" : `Download meaning, ${size}`}
            </Button>
          </span>
          <IconButton
            icon={FolderOpen}
            label={`Take ${model} from a folder…`}
            onPress={() => attempt(installEmbeddingsFromFolder())}
          />
          {failure && (
            <span role="alert" className="tone-error truncate" title={`${failure.message}\n${failure.fix ?? ""}`}>
              {failure.message}
            </span>
          )}
        </>
      )}
    </div>
  );
});

const Meter = ({ label, progress }: { label: string; progress: EmbeddingsProgress }) => (
  <progress aria-label={label} value={progress.done} max={progress.total} />
);
