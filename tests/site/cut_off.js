// Lists each of these elements whose content is wider than it, or that leaves the page.
(parts) =>
  parts
    .filter((part) => part.checkVisibility())
    .filter(
      (part) =>
        part.scrollWidth > part.clientWidth + 1 ||
        part.getBoundingClientRect().right > document.documentElement.clientWidth + 1,
    )
    .map((part) => `${part.className}: ${(part.id || part.textContent).slice(0, 70)}`)
