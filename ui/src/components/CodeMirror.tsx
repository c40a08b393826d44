import { acceptCompletion, autocompletion, type CompletionContext, startCompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, tooltips } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { parseJson } from "../lib/json";
import type { JsonEditorProps, Mark } from "./JsonEditor";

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
  ".cm-tooltip": {
    background: "var(--raised)",
    border: "1px solid var(--border-strong)",
    borderRadius: "var(--radius)",
    boxShadow: "var(--shadow)",
    fontSize: "12px",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { padding: "3px", font: "12px var(--font-mono)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "0 6px", borderRadius: "4px", lineHeight: "22px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--selected)", color: "var(--text)" },
  ".cm-completionDetail": { marginLeft: "10px", color: "var(--muted)", font: "11.5px var(--font-sans)" },
  ".cm-completionMatchedText": { color: "var(--accent)", textDecoration: "none" },
  "&.cm-focused .cm-matchingBracket": { background: "var(--selected)" },
});

const TYPING_PAUSE = 300;

function diagnose(text: string, marks: Mark[]): Diagnostic[] {
  const { problem } = parseJson(text);
  if (!problem) return marks.map((mark) => ({ ...mark, severity: "warning" }));
  const { position, message } = problem;
  return [{ from: position, to: Math.min(position + 1, text.length), severity: "error", message }];
}

function complete({ state, pos, explicit }: CompletionContext, suggest: JsonEditorProps["suggest"]) {
  const text = state.doc.toString();
  const found = suggest?.(text, pos);
  if (!found) return null;
  // Unasked, it opens only within a token or after a colon, so that Enter still starts a line.
  const typed = text.slice(found.from, pos);
  const isOpen = typed === "" ? /: $/.test(text.slice(0, pos)) : !/^".*"$/.test(typed);
  if (!explicit && (!isOpen || found.options.some(({ label }) => label === typed))) return null;
  const options = found.options.map(({ apply, ...option }) => ({
    ...option,
    apply(view: EditorView) {
      const insert = apply ?? option.label;
      const anchor = found.from + insert.length - Number(insert === "{}" || insert === "[]");
      view.dispatch({ changes: { from: found.from, to: found.to, insert }, selection: { anchor } });
      if (insert.endsWith(": ")) startCompletion(view);
    },
  }));
  return { from: found.from, options };
}

export default function CodeMirror({ label, value, onChange, suggest, marks = [] }: JsonEditorProps) {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const report = useEffectEvent(onChange);
  const source = useEffectEvent((context: CompletionContext) => complete(context, suggest));
  const initialText = useEffectEvent(() => value);

  // Before the paint, so that the editor is never seen empty and nothing below it jumps.
  useLayoutEffect(() => {
    const view = new EditorView({
      parent: parent.current as HTMLElement,
      doc: initialText(),
      extensions: [
        [json(), syntaxHighlighting(colors), bracketMatching(), indentOnInput()],
        // The pane around the editor would cut a list off.
        [
          autocompletion({ override: [(context) => source(context)], icons: false }),
          tooltips({ parent: document.body }),
        ],
        [history(), keymap.of([{ key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap])],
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

  const markText = JSON.stringify(marks);
  useEffect(() => {
    const timer = setTimeout(() => {
      const view = editor.current;
      if (view?.state.doc.toString() !== value) return;
      view.dispatch(setDiagnostics(view.state, diagnose(value, JSON.parse(markText))));
    }, TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [value, markText]);

  return <div className="json-editor" ref={parent} />;
}
