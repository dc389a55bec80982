// The only file that knows CodeMirror. It is loaded when the editor is first shown.
import {
  acceptCompletion,
  autocompletion,
  type Completion,
  closeCompletion,
  completeFromList,
  moveCompletionSelection,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { keywordCompletionSource, PostgreSQL, SQLDialect, schemaCompletionSource } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { ApiError, Catalog } from "../types.ts";
import { quoteName } from "./names.ts";

// PostgreSQL's full list would offer statements that Weir refuses, and colour columns such as "name".
const dialect = SQLDialect.define({
  ...PostgreSQL.spec,
  keywords:
    "select distinct from where group by having order limit offset as on using join inner left right full outer " +
    "cross lateral union intersect except all with recursive and or not in is like ilike between exists any case " +
    "when then else end asc desc nulls first last filter over partition window rows range preceding following " +
    "unbounded current cast interval values true false null current_date current_timestamp",
  types: "integer bigint numeric text date timestamp timestamptz boolean uuid jsonb",
  builtin: "count sum avg min max round coalesce nullif date_trunc extract lower upper rank row_number lag lead metric",
});

const highlight = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], color: "var(--code-keyword)" },
  { tag: [tags.standard(tags.name), tags.typeName], color: "var(--code-function)" },
  { tag: tags.string, color: "var(--code-string)" },
  { tag: tags.number, color: "var(--code-number)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

const theme = EditorView.theme({
  "&": { fontSize: "var(--code-size)", maxHeight: "42vh" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65", fontVariantLigatures: "none" },
  ".cm-content": { padding: "12px 0", minHeight: "124px", caretColor: "var(--text)" },
  ".cm-gutters": { background: "none", border: "none", color: "var(--faint)", padding: "0 4px 0 8px" },
  ".cm-placeholder": { color: "var(--muted)" },
  "&.cm-focused .cm-matchingBracket": { background: "var(--accent-soft)" },
  ".cm-tooltip": {
    background: "var(--surface)",
    border: "1px solid var(--line-strong)",
    borderRadius: "8px",
    boxShadow: "var(--shadow-high)",
    overflow: "hidden",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "4px 10px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-soft)", color: "var(--text)" },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal", marginLeft: "1.5em" },
  ".cm-completionMatchedText": { textDecoration: "none", color: "var(--accent-text)" },
  ".cm-diagnostic": { fontFamily: "var(--sans)", padding: "8px 12px", maxWidth: "420px" },
  // The stock underline is a data: image, which the content security policy refuses.
  ".cm-lintRange-error": {
    backgroundImage: "none",
    backgroundColor: "var(--error-soft)",
    textDecoration: "underline wavy var(--error)",
    textUnderlineOffset: "3px",
  },
});

/** Offers keywords, tables, metrics, and the columns of each table that the text names. */
function completions({ tables, metrics }: Catalog): Extension {
  const columns = (table: Catalog["tables"][number]): Completion[] =>
    table.columns.map(({ name, type }) => ({ label: name, apply: quoteName(name), detail: type, boost: 2 }));
  const schema = Object.fromEntries(tables.map((table) => [table.name, columns(table)]));
  const named = metrics.map(({ name }) => ({ label: name, apply: `metric('${name}')`, detail: "metric" }));
  return autocompletion({
    icons: false,
    // Enter starts a new line unless a completion was picked with the arrows.
    selectOnOpen: false,
    interactionDelay: 0,
    override: [
      schemaCompletionSource({ dialect, schema }),
      keywordCompletionSource(dialect, true),
      (context) => {
        if (context.matchBefore(/[.:'"]\w*/)) return null;
        const words = new Set(
          context.state.doc
            .toString()
            .toLowerCase()
            .match(/[\p{L}\p{N}_]+/gu),
        );
        const used = tables.filter((table) => words.has(table.name.toLowerCase().split(".").at(-1) ?? ""));
        return completeFromList([...used.flatMap(columns), ...named])(context);
      },
    ],
  });
}

/** Underlines the word at an error's place. The server counts characters; the editor counts UTF-16 units. */
function diagnostics(state: EditorState, error: ApiError | undefined): Diagnostic[] {
  if (!error?.line || error.line > state.doc.lines || state.doc.length === 0) return [];
  const line = state.doc.line(error.line);
  const before = [...line.text].slice(0, (error.column ?? 1) - 1).join("").length;
  const word = /^(?:"[^"]*"|'[^']*'|[\p{L}\p{N}_.])+/u.exec(line.text.slice(before))?.[0].length ?? 1;
  const from = Math.min(line.from + before, state.doc.length - 1);
  const message = [error.message, error.hint].filter(Boolean).join("\n");
  return [{ from, to: Math.min(from + word, state.doc.length), severity: "error", message }];
}

function completeFirst(view: EditorView): boolean {
  if (!selectedCompletion(view.state)) moveCompletionSelection(true)(view);
  return acceptCompletion(view);
}

/** Left to itself, Chromium writes an inline style when typing replaces coloured text, which the policy refuses. */
function typeOverSelection(event: InputEvent, view: EditorView): boolean {
  if (event.inputType !== "insertText" || !event.data || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(event.data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

export interface Handle {
  setText(text: string): void;
  setCatalog(catalog: Catalog): void;
  setError(error: ApiError | undefined): void;
  insert(text: string): void;
  destroy(): void;
}

export function mount(host: HTMLElement, doc: string, onChange: (text: string) => void, onRun: () => void): Handle {
  // In a shadow root CodeMirror adopts its styles; in the document it would need inline ones.
  const root = host.attachShadow({ mode: "open" });
  const completing = new Compartment();
  const run = (target: EditorView): boolean => {
    closeCompletion(target);
    onRun();
    return true;
  };
  const view = new EditorView({
    root,
    parent: root,
    doc,
    extensions: [
      // Tab is not bound otherwise, so it leaves the editor.
      keymap.of([{ key: "Mod-Enter", run }, { key: "Tab", run: completeFirst }, ...defaultKeymap, ...historyKeymap]),
      history(),
      lineNumbers(),
      bracketMatching(),
      dialect.language,
      syntaxHighlighting(highlight),
      theme,
      completing.of([]),
      placeholder("SELECT …, or a JSON query"),
      EditorState.tabSize.of(2),
      EditorView.lineWrapping,
      EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
      EditorView.contentAttributes.of({ "aria-label": "Query" }),
      EditorView.updateListener.of((update) => update.docChanged && onChange(update.state.doc.toString())),
    ],
  });
  return {
    setText(text) {
      if (text !== view.state.doc.toString())
        view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
    },
    setCatalog: (catalog) => view.dispatch({ effects: completing.reconfigure(completions(catalog)) }),
    setError: (error) => view.dispatch(setDiagnostics(view.state, diagnostics(view.state, error))),
    insert(text) {
      view.dispatch(view.state.replaceSelection(text));
      view.focus();
    },
    destroy: () => view.destroy(),
  };
}
