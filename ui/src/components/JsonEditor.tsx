import { lazy, Suspense } from "react";

export type JsonEditorProps = { label: string; value: string; onChange: (text: string) => void };

const CodeMirror = lazy(() => import("./CodeMirror"));

export function JsonEditor(props: JsonEditorProps) {
  return (
    <Suspense fallback={<pre className="json-editor well">{props.value}</pre>}>
      <CodeMirror {...props} />
    </Suspense>
  );
}
