// A box for code. It starts as a text area, and becomes CodeMirror once it is nearly on the screen.
heldout.makeEditor = ({ after, code, label, describedBy, onEdit, onRun }) => {
  const attributes = {
    "aria-label": label,
    "aria-describedby": describedBy,
    spellcheck: "false",
    autocapitalize: "off",
    autocorrect: "off",
  };
  const area = heldout.element("textarea", { value: code });
  for (const [name, value] of Object.entries(attributes)) area.setAttribute(name, value);
  const box = heldout.element("div", { className: "ho-editor" }, area);
  after.after(box);

  const grow = () => (area.rows = area.value.split("\n").length + 1);
  grow();
  area.addEventListener("input", () => {
    grow();
    onEdit();
  });

  // Tab indents only for someone who is typing here. Otherwise it moves on, as it does elsewhere.
  let typing = false;
  box.addEventListener("focusout", () => (typing = false));
  box.addEventListener("pointerup", () => (typing = true));
  box.addEventListener(
    "keydown",
    (event) => {
      if (!["Tab", "Shift"].includes(event.key)) typing = event.key !== "Escape";
      if (event.key === "Enter" && (event.shiftKey || event.ctrlKey || event.metaKey)) {
        event.preventDefault();
        event.stopPropagation();
        onRun();
      }
    },
    { capture: true },
  );
  box.addEventListener("keydown", (event) => event.stopPropagation()); // the theme has shortcuts

  let view = null;
  let setting = false;
  const upgrade = async () => {
    const { createView } = await import(heldout.url("_static/heldout/codemirror.js"));
    const hadFocus = document.activeElement === area;
    view = createView({
      parent: box,
      code: area.value,
      selection: { anchor: area.selectionStart, head: area.selectionEnd },
      attributes,
      tabIndents: () => typing,
      onEdit: () => setting || onEdit(),
    });
    area.remove();
    if (hadFocus) view.focus();
  };
  const watcher = new IntersectionObserver(
    (changes) => {
      if (!changes.some((change) => change.isIntersecting)) return;
      watcher.disconnect();
      upgrade().catch(() => {}); // the text area still works
    },
    { rootMargin: "2500px" },
  );
  if (!heldout.python.obstacle()) watcher.observe(box);

  return {
    get code() {
      return view ? view.state.doc.toString() : area.value;
    },
    set code(text) {
      if (text === this.code) return;
      setting = true;
      view?.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
      setting = false;
      area.value = text;
      grow();
    },
  };
};
