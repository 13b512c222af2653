// Steps a figure through every state, and lists labels that are cut off, overlap or stray.
(root) => {
  const faults = new Set();
  const inspect = (state) => {
    for (const value of root.querySelectorAll(".ho-value")) {
      const label = value.parentElement.querySelector("label");
      if (value.getBoundingClientRect().top >= label.getBoundingClientRect().bottom)
        faults.add(`The value of "${label.textContent}" is not beside it at [${state}]`);
    }
    for (const svg of root.querySelectorAll("svg")) {
      const edge = svg.getBoundingClientRect();
      const labels = [...svg.querySelectorAll("text")]
        .filter((text) => text.textContent.trim())
        .map((text) => ({
          text: text.textContent,
          box: text.getBoundingClientRect(),
          slanted: !/rotate\(-?(0|90)[ )]|^(?!.*rotate)/.test(text.getAttribute("transform")),
        }));
      labels.forEach(({ text, box, slanted }, index) => {
        const beyond = Math.max(
          edge.left - box.left, box.right - edge.right, edge.top - box.top, box.bottom - edge.bottom,
        );
        if (beyond > 2) faults.add(`"${text}" is cut off at [${state}]`);
        for (const other of labels.slice(0, index)) {
          const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
          const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
          // A box includes the space between lines, and a slanted label's is mostly empty.
          if (across > 1 && down > 4.5 && !slanted && !other.slanted)
            faults.add(`"${text}" overlaps "${other.text}" at [${state}]`);
        }
      });
    }
  };
  const visit = ([control, ...rest], state) => {
    if (!control) return inspect(state);
    const slider = control.querySelector("[type=range]");
    const buttons = control.querySelectorAll("[type=radio]");
    for (let index = 0; index < (slider ? Number(slider.max) + 1 : buttons.length); index++) {
      if (slider) slider.value = index;
      else buttons[index].checked = true;
      root.dispatchEvent(new Event("input"));
      visit(rest, [...state, index]);
    }
  };
  visit([...root.querySelectorAll(".ho-control")], []);
  return [...faults];
}
