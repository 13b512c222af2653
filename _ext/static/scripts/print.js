// Paper is white, so the page prints in the light theme whichever is on the screen.
{
  const settings = document.documentElement.dataset;
  let onScreen = null;

  const toPaper = () => {
    onScreen ??= settings.theme;
    settings.theme = "light";
  };
  const toScreen = () => {
    if (onScreen !== null) settings.theme = onScreen;
    onScreen = null;
  };

  addEventListener("beforeprint", toPaper);
  addEventListener("afterprint", toScreen);
  matchMedia("print").addEventListener("change", ({ matches }) => (matches ? toPaper() : toScreen()));
}
