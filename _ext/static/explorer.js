// Swaps the stored frames of each live figure as its controls move.
for (const root of document.querySelectorAll(".explorer")) {
  const { texts, readouts, pieces, frames } = JSON.parse(root.querySelector("script").textContent);
  const controls = [...root.querySelectorAll(".ho-control")];

  const redraw = () => {
    let frame = 0;
    controls.forEach((control, position) => {
      const slider = control.querySelector("input[type=range]");
      const index = Number((slider ?? control.querySelector(":checked")).value);
      frame = frame * texts[position].length + index;
      if (slider) {
        slider.setAttribute("aria-valuetext", texts[position][index]);
        control.querySelector(".ho-value").textContent = texts[position][index];
      }
    });
    root.querySelector(".ho-panels").innerHTML = frames[frame].map((i) => pieces[i]).join("");
    root.querySelector(".ho-readout").innerHTML = readouts[frame];
  };

  root.addEventListener("input", redraw);
  // The theme turns the page on the left and right arrows, which the controls need.
  root.addEventListener("keydown", (event) => {
    if (event.key.startsWith("Arrow")) event.stopPropagation();
  });
  for (const input of root.querySelectorAll("input")) input.disabled = false;
}
