// Remembers the answer to each question. They mark themselves without any script.
for (const quiz of document.querySelectorAll(".ho-quiz")) {
  const key = `question:${quiz.getAttribute("aria-labelledby")}`;
  const options = [...quiz.querySelectorAll("input")];
  const textOf = (option) => option.labels[0].textContent;

  quiz.addEventListener("change", ({ target }) => {
    const right = Boolean(target.parentElement.querySelector(".ho-right"));
    heldout.memory.set(key, { chosen: textOf(target), right });
  });
  heldout.followMemory(() => {
    if (!heldout.memory.works) return;
    const saved = heldout.memory.get(key);
    for (const option of options) option.checked = textOf(option) === saved?.chosen;
  });
}
