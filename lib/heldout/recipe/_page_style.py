"""The report's CSS. Inside the book it takes the book's colours, and alone it brings its own."""

#: Every rule is scoped, so that the report can sit inside another page.
STYLE = """
.ho-report {
  --ink: var(--ho-ink, #22272e); --muted: var(--ho-muted, #6b7280);
  --faint: var(--ho-faint, #d9dde3); --paper: var(--ho-paper, #fffffe);
  --good: var(--ho-calib, #00805e); --bad: var(--ho-warm, #cc4a00);
  --mark: var(--ho-test, #0072b2); --tone: var(--muted);
  box-sizing: border-box; max-width: 52rem; margin: 0 auto; padding: 1rem; border-radius: 10px;
  background: var(--paper); color: var(--ink); overflow-wrap: anywhere; white-space: normal;
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", sans-serif;
}
.ho-report :is(p, ul, figure, header) { margin: 0; padding: 0; color: inherit; }
.ho-report .title { font-size: 1.7em; font-weight: 700; line-height: 1.2; }
.ho-report .heading { margin: 1.7em 0 0.4em; font-size: 1.15em; font-weight: 650; }
.ho-report .lead { margin-top: 0.7em; font-size: 1.08em; }
.ho-report :is(small, .aside) { color: var(--muted); font-size: 0.87em; font-weight: 400; }
.ho-report small { display: block; }
.ho-report .source { margin-top: 0.3em; }
.ho-report .good { --tone: var(--good); }
.ho-report .bad { --tone: var(--bad); }
.ho-report .fitted { --tone: var(--mark); }
.ho-report .verdict { color: var(--tone); font-weight: 650; }
.ho-report .promises {
  display: grid; gap: 0.7em; grid-template-columns: repeat(auto-fit, minmax(min(16em, 100%), 1fr));
}
.ho-report .promise {
  padding: 0.7em 0.9em; border: 1px solid var(--faint); border-top: 3px solid var(--tone);
  border-radius: 8px;
}
.ho-report .promise > p + p { margin-top: 0.25em; }
.ho-report .claim { font-weight: 600; }
.ho-report .warnings {
  margin-top: 1.2em; padding: 0.6em 0.9em; border: 2px solid var(--tone); border-radius: 8px;
}
.ho-report .warnings .heading { margin-top: 0; color: var(--tone); }
.ho-report ul { padding-left: 1.2em; }
.ho-report li { margin: 0.35em 0; }
.ho-report table {
  display: table; width: 100%; margin: 0.4em 0 0; border: 0; border-collapse: collapse;
  table-layout: auto; color: inherit; font-size: 0.95em;
}
.ho-report table tr, .ho-report table tbody tr:nth-child(n) {
  border: 0; border-bottom: 1px solid var(--faint); background: none;
}
.ho-report table :is(th, td) {
  max-width: none; padding: 0.4em 0 0.4em 0.7em; border: 0; background: none; color: inherit;
  text-align: right; vertical-align: top; white-space: normal; overflow-wrap: break-word;
  font-variant-numeric: tabular-nums;
}
.ho-report table tr > :first-child { padding-left: 0; text-align: left; overflow-wrap: anywhere; }
.ho-report table td:nth-child(2):last-child { min-width: 8.5em; }
.ho-report .parts table tr > * { min-width: 7em; text-align: left; }
.ho-report table th { font-weight: 600; }
.ho-report table thead th { color: var(--muted); font-size: 0.87em; }
.ho-report table + :is(p, table), .ho-report .diagrams + * { margin-top: 0.9em; }
.ho-report .diagrams { display: flex; flex-wrap: wrap; justify-content: center; gap: 0.6em; }
.ho-report figure { flex: 1 1 200px; max-width: 290px; margin-top: 0.6em; }
.ho-report figcaption { margin: 0; padding-left: 12%; text-align: center; color: inherit; }
.ho-report svg { display: block; width: 100%; height: auto; }
.ho-report svg.gauge { max-width: 310px; margin: 0.4em 0; }
.ho-report svg text { fill: var(--muted); font-size: 11px; }
.ho-report svg circle { fill: var(--tone); }
.ho-report svg path { fill: none; }
.ho-report .grid { stroke: var(--faint); }
.ho-report .ideal { stroke: var(--muted); stroke-dasharray: 4 3; }
.ho-report .whisker { stroke: var(--tone); stroke-width: 2; opacity: 0.35; }
.ho-report .span { stroke: var(--tone); stroke-width: 7; opacity: 0.35; }
.ho-report .tick { stroke: var(--ink); stroke-width: 1.5; }
@media print {
  .ho-report { max-width: none; padding: 0; font-size: 10pt; }
  .ho-report :is(.promise, figure, tr, li) { break-inside: avoid; }
  .ho-report :is(.heading, .heading + p) { break-after: avoid; }
}
"""

ALONE = """
body { margin: 0; padding: 1.5vw 0; background: var(--ho-paper, #fffffe); }
@media screen and (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark; --ho-ink: #e6e9ee; --ho-muted: #9ca3af; --ho-faint: #3a414b;
    --ho-paper: #16191e; --ho-calib: #35c79b; --ho-warm: #ff8a50; --ho-test: #5cb8f0;
  }
}
"""
