// The tool that reads a reader's own file, settles what is ambiguous, and shows its report.
for (const root of document.querySelectorAll(".ho-own-file")) {
  const { element, python } = heldout;
  const part = (name) => root.querySelector(name);
  const [picker, form, meter] = ["[type=file]", "form", "progress"].map(part);
  const [found, actions, make, stop, news, downloads, result, script] = [
    "found", "actions", "make", "stop", "news", "downloads", "result", "script",
  ].map((name) => part(`.ho-${name}`));
  const goal = heldout.goalForm(form);
  const KINDS = { logits: "logits", probs: "probabilities" };
  const STAGES = { starting: heldout.STARTING, waiting: "Waiting for an exercise on this page to finish…" };

  let chosen = null; // the file's name, source and content, and the options that settle its reading
  let latestChoice = 0;
  let job = null;

  const say = (text, tone = "") => Object.assign(news, { textContent: text, className: `ho-news ${tone}` });

  const showBusy = () => {
    if (!job && document.activeElement === stop) make.focus();
    actions.hidden = !job && form.hidden;
    make.hidden = form.hidden;
    make.ariaDisabled = Boolean(job);
    stop.disabled = meter.hidden = !job;
    meter.removeAttribute("value");
  };

  // Gives the task's result, or nothing if it failed, was stopped or was overtaken by another.
  const work = async (task, details, doing) => {
    job?.stop();
    const hear = ({ stage, step, share }) => {
      say(step ?? STAGES[stage] ?? doing);
      if (share !== undefined) meter.value = share;
    };
    const { name, options, content } = chosen;
    const mine = (job = python.ask(task, { name, options, ...details }, { file: content, hear }));
    showBusy();
    const outcome = await mine.done;
    if (job !== mine) return null;
    job = null;
    showBusy();
    if (outcome.problem) say(outcome.problem, "ho-failed");
    else say(outcome.stopped ? "Stopped." : "");
    return outcome.result;
  };

  const clearReport = () => {
    downloads.hidden = true;
    result.replaceChildren();
  };

  const clearAll = () => {
    job?.stop();
    job = null;
    form.hidden = true;
    found.replaceChildren();
    clearReport();
    showBusy();
    say("");
  };

  const button = (text, options) => {
    const onclick = async () => {
      chosen.options = options;
      await read();
      found.querySelector("button")?.focus({ preventScroll: true });
    };
    return element("button", { type: "button", onclick }, text);
  };

  const question = ({ text, choices }, tone) => {
    const buttons = choices.map(({ keyword, value, description }) =>
      button(description, { ...chosen.options, [keyword]: value }),
    );
    const bar = buttons.length ? element("div", { className: "ho-bar" }, ...buttons) : "";
    return element("div", { className: `ho-question ${tone}` }, element("p", {}, text), bar);
  };

  const summary = ({ rows, classes, kind }) => {
    const names = classes.length > 20 ? [...classes.slice(0, 20), "…"] : classes;
    return [
      element("p", {}, element("b", {}, chosen.source), `: ${rows.toLocaleString("en")} rows of ${KINDS[kind]}.`),
      element("p", { className: "ho-classes" }, `${classes.length} classes: `, ...names.map((name) => element("code", {}, name))),
    ];
  };

  const read = async () => {
    clearAll();
    const reading = await work("read", {}, `Reading ${chosen.name}…`);
    if (!reading) return;
    if (reading.refusal) {
      found.append(question(reading.refusal, reading.refusal.choices.length ? "" : "ho-failed"));
      script.open ||= reading.tooLarge;
    } else {
      found.append(...summary(reading), ...reading.notes.map((note) => question(note, "")));
      goal.offer(reading.classes, chosen.suggestion ?? (reading.classes.length === 2 && reading.classes[1]));
      form.hidden = false;
      showBusy();
    }
    if (Object.keys(chosen.options).length) {
      found.append(element("div", { className: "ho-bar" }, button("Undo my choices", {})));
    }
  };

  const choose = async (about, getContent) => {
    const turn = ++latestChoice;
    clearAll();
    if (python.obstacle()) return say(python.obstacle(), "ho-failed");
    if (about.size > root.dataset.megabytes * 1e6) {
      script.open = true;
      const size = `${about.name} is ${(about.size / 1e6).toFixed(1)} MB`;
      return say(`${size}, and this page takes ${root.dataset.megabytes} MB. ${root.dataset.useAScript}`, "ho-failed");
    }
    python.warmUp();
    const content = await getContent().catch(() => null);
    if (turn !== latestChoice) return;
    if (!content) return say(`${about.name} could not be opened. Try again.`, "ho-failed");
    chosen = { ...about, content, options: {} };
    read();
  };

  const chooseFile = (file) => file && choose({ name: file.name, source: file.name, size: file.size }, () => file.arrayBuffer());

  const chooseExample = () => {
    const name = root.dataset.example;
    choose({ name, source: "The book's example, not your model", suggestion: "shirt" }, async () => {
      const reply = await fetch(heldout.url(`_static/python/${name}`));
      return reply.ok ? reply.arrayBuffer() : null;
    });
  };

  const report = async () => {
    if (job || !form.reportValidity()) return;
    clearReport();
    const asked = goal.read();
    const made = await work("report", { source: chosen.source, goal: asked }, "Splitting the rows…");
    if (!made) return;
    if (made.refusal) return say(made.refusal.text, "ho-failed");
    const files = [new Blob([made.recipe], { type: "application/json" }), new Blob([made.page], { type: "text/html" })];
    [...downloads.children].forEach((link, index) => {
      URL.revokeObjectURL(link.href);
      link.href = URL.createObjectURL(files[index]);
    });
    downloads.hidden = false;
    result.innerHTML = made.html; // Python has escaped every name in it
    script.querySelector("pre").textContent = made.script;
    result.dataset.goal = JSON.stringify(asked);
    sayWhetherCurrent();
  };

  const sayWhetherCurrent = () => {
    if (job || downloads.hidden) return;
    if (result.dataset.goal === JSON.stringify(goal.read())) say("The report is ready.");
    else say("The report below is for your earlier settings. Make it again.", "ho-failed");
  };

  picker.addEventListener("change", () => {
    chooseFile(picker.files[0]);
    picker.value = ""; // so that the same file can be chosen again, once repaired
  });
  root.addEventListener("dragover", (event) => {
    event.preventDefault();
    root.classList.add("ho-dragging");
  });
  root.addEventListener("dragleave", () => root.classList.remove("ho-dragging"));
  root.addEventListener("drop", (event) => {
    event.preventDefault();
    root.classList.remove("ho-dragging");
    chooseFile(event.dataTransfer.files[0]);
  });
  part(".ho-example").addEventListener("click", chooseExample);
  form.addEventListener("input", sayWhetherCurrent);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.type === "number" && report());
  make.addEventListener("click", report);
  stop.addEventListener("click", () => job?.stop());
  if (python.obstacle()) say(python.obstacle(), "ho-failed");
}
