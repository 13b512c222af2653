// CodeMirror, set up for Python. Its colours are in exercises.css.
import { closeBrackets, closeBracketsKeymap } from "../python/editor/codemirror-autocomplete.js";
import * as commands from "../python/editor/codemirror-commands.js";
import { pythonLanguage } from "../python/editor/codemirror-lang-python.js";
import * as language from "../python/editor/codemirror-language.js";
import { EditorView, keymap, lineNumbers } from "../python/editor/codemirror-view.js";
import { classHighlighter } from "../python/editor/lezer-highlight.js";

export const createView = ({ parent, code, selection, attributes, tabIndents, onEdit }) =>
  new EditorView({
    parent,
    doc: code,
    selection,
    extensions: [
      pythonLanguage,
      lineNumbers(),
      closeBrackets(),
      commands.history(),
      language.bracketMatching(),
      language.indentOnInput(),
      language.indentUnit.of("    "),
      language.syntaxHighlighting(classHighlighter),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ ...attributes, tabindex: "0" }),
      EditorView.updateListener.of((update) => update.docChanged && onEdit()),
      keymap.of([
        {
          key: "Tab",
          run: (view) => tabIndents() && commands.indentMore(view),
          shift: (view) => tabIndents() && commands.indentLess(view),
        },
        ...closeBracketsKeymap,
        ...commands.defaultKeymap,
        ...commands.historyKeymap,
      ]),
    ],
  });
