import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { linter } from "@codemirror/lint";
import { Annotation } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { parseJson } from "../lib/json";
import type { JsonEditorProps } from "./JsonEditor";

const fromProps = Annotation.define<boolean>();

const colors = HighlightStyle.define([
  { tag: tags.propertyName, class: "json-key" },
  { tag: tags.string, class: "json-string" },
  { tag: tags.number, class: "json-number" },
  { tag: [tags.bool, tags.null], class: "json-literal" },
]);

const theme = EditorView.theme({
  "&": { flex: 1, minWidth: 0 },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "12px/18px var(--font-mono)", fontVariantLigatures: "none" },
  ".cm-content": { caretColor: "var(--text)", padding: "6px 0" },
  ".cm-gutters": { background: "none", border: "none", color: "var(--muted)" },
  ".cm-tooltip": { background: "var(--raised)", border: "1px solid var(--border-strong)" },
  "&.cm-focused .cm-matchingBracket": { background: "var(--selected)" },
});

const syntaxErrors = linter(({ state: { doc } }) => {
  const { problem } = parseJson(doc.toString());
  if (!problem) return [];
  return [
    {
      from: problem.position,
      to: Math.min(problem.position + 1, doc.length),
      severity: "error",
      message: problem.message,
    },
  ];
});

export default function CodeMirror({ label, value, onChange }: JsonEditorProps) {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const report = useEffectEvent(onChange);
  const initialText = useEffectEvent(() => value);

  useEffect(() => {
    const view = new EditorView({
      parent: parent.current as HTMLElement,
      doc: initialText(),
      extensions: [
        [json(), syntaxHighlighting(colors), syntaxErrors, bracketMatching(), indentOnInput()],
        [history(), keymap.of([...defaultKeymap, ...historyKeymap])],
        [theme, lineNumbers(), EditorView.lineWrapping, EditorView.contentAttributes.of({ "aria-label": label })],
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((change) => change.annotation(fromProps))) report(state.doc.toString());
        }),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, [label]);

  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || view.state.doc.toString() === value) return;
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: value }, annotations: fromProps.of(true) });
  }, [value]);

  return <div className="json-editor" ref={parent} />;
}
