// The form in which a reader states a promise, and the arguments of fit_recipe that it stands for.
heldout.goalForm = (form) => {
  const fields = form.elements;
  const share = (name) => Number((fields[name].valueAsNumber / 100).toPrecision(12));
  let classes = [];

  const wanted = () => {
    const alarm = fields.positive.value !== "";
    return { alarm, [fields.aim.value]: alarm, sets: fields.sets.checked, abstain: fields.abstain.checked };
  };

  // A hidden field is also disabled, or its emptiness would stop the form.
  const showWhatApplies = () => {
    for (const part of form.querySelectorAll("[data-needs]")) {
      part.hidden = !wanted()[part.dataset.needs];
      for (const field of part.querySelectorAll("input, select")) field.disabled = part.hidden;
    }
  };
  form.addEventListener("input", showWhatApplies);

  return {
    // Keeps the alarm's class if the new file has it too.
    offer(names, suggestion) {
      const before = classes[fields.positive.value];
      classes = names;
      const options = names.map((name, column) => new Option(name, column));
      fields.positive.replaceChildren(new Option("(no alarm)", ""), ...options);
      fields.positive.selectedIndex = 1 + names.indexOf(names.includes(before) ? before : suggestion);
      showWhatApplies();
    },

    read() {
      const { alarm, recall, precision, prices, sets, abstain } = wanted();
      return {
        ...(alarm && { positive: classes[fields.positive.value] }),
        ...(recall && { recall: share("recall") }),
        ...(recall && fields.sure.value && { confidence: Number(fields.sure.value) }),
        ...(precision && { precision: share("precision") }),
        ...(prices && { false_alarm: fields.false_alarm.valueAsNumber, miss: fields.miss.valueAsNumber }),
        alpha: sets ? Number((1 - share("coverage")).toFixed(10)) : null,
        ...(sets && fields.per_class.checked && { per_class: true }),
        ...(abstain && { max_error: share("max_error") }),
        ...(fields.method.value && { methods: [fields.method.value] }),
      };
    },
  };
};
