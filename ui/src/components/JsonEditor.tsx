import { lazy, Suspense } from "react";

/** A stretch of the text that is valid JSON but wrong. */
export type Mark = { from: number; to: number; message: string };

/** What may stand in place of the text between `from` and `to`. */
export type Suggestions = {
  from: number;
  to: number;
  options: { label: string; apply?: string; detail?: string; info?: string; boost?: number }[];
};

export type JsonEditorProps = {
  label: string;
  value: string;
  onChange: (text: string) => void;
  suggest?: (text: string, position: number) => Suggestions;
  marks?: Mark[];
};

const CodeMirror = lazy(() => import("./CodeMirror"));

export function JsonEditor(props: JsonEditorProps) {
  return (
    <Suspense fallback={<pre className="json-editor">{props.value}</pre>}>
      <CodeMirror {...props} />
    </Suspense>
  );
}
