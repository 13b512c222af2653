// Brings each panel of a figure under the controls, and lists what cannot then be seen in full.
async (root) => {
  const settle = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const scroll = (top) => scrollBy({ top, behavior: "instant" });
  const box = (part) => part.getBoundingClientRect();
  const [controls, readout] = [".ho-controls", ".ho-readout"].map((name) => root.querySelector(name));
  const header = box(document.querySelector(".bd-header-article")).height;
  const { readouts } = JSON.parse(root.querySelector("script").textContent);
  readout.innerHTML = readouts.reduce((a, b) => (b.length > a.length ? b : a));
  await settle();

  const isSeen = (part) => {
    const { top, bottom, left, right } = box(part);
    const ends = [top + 3, bottom - 3].map((y) => document.elementFromPoint((left + right) / 2, y));
    return ends.every((found) => part.contains(found));
  };

  const faults = [];
  for (const [index, panel] of [...root.querySelectorAll(".ho-panels > svg")].entries()) {
    scroll(box(panel).top - header - box(controls).height - 6);
    await settle();
    for (const [name, part] of Object.entries({ controls, panel, readout })) {
      if (!isSeen(part)) faults.push(`${root.id}, panel ${index}: ${name} out of view`);
    }
    // Text is drawn at 9.5 points, so below this it is under 7 pixels high.
    if (panel.getScreenCTM().a < 0.72) faults.push(`${root.id}, panel ${index}: too small to read`);
  }
  return faults;
}
