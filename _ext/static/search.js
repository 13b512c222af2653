// Makes the excerpts in search results from the prose, and not from folded code, figures or maths.
if (typeof Search !== "undefined") {
  const toText = Search.htmlToText;
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const part of page.querySelectorAll(".onlyprint, details, .ho-figure, div.math")) part.remove();
    for (const maths of page.querySelectorAll("span.math")) {
      maths.textContent = maths.textContent.replace(/\\[()]|[\\{}]/g, "");
    }
    return toText(page.documentElement.outerHTML, anchor);
  };
}
