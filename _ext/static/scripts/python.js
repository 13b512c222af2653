// Gives jobs to Python, one at a time. Nothing is downloaded until it is first wanted.
{
  const jobs = []; // the first is running, once Python is ready
  let worker = null;
  let ready = false;

  // Why Python cannot run here at all, if it cannot.
  const obstacle = () => {
    if (!heldout.runtime) {
      return "This copy of the site was built without Python, which could not be fetched. Build it again when online.";
    }
    if (location.protocol === "file:") {
      return "Browsers do not start Python in a page that was opened as a file. Run “make serve”, and open the address that it prints.";
    }
    return typeof WebAssembly === "undefined" ? "Python needs WebAssembly, which this browser has switched off." : null;
  };

  const discard = () => {
    worker?.terminate();
    [worker, ready] = [null, false];
  };

  const giveUp = (cause) => {
    discard();
    const problem = `Python could not start (${cause}). Check the connection and try again, or use a newer browser.`;
    for (const job of jobs.splice(0)) job.settle({ problem });
  };

  const advance = () => {
    if (!jobs.length) return;
    warmUp();
    if (!ready) return jobs.forEach((job) => job.hear({ stage: "starting" }));
    if (jobs[0].sent) return jobs.at(-1).hear({ stage: "waiting" });
    jobs[0].sent = true;
    jobs.forEach((job, place) => job.hear({ stage: place ? "waiting" : "running" }));
    worker.postMessage(jobs[0].message);
  };

  const receive = ({ data }) => {
    if ("news" in data) return jobs[0].hear(data.news);
    if ("broken" in data && !ready) return giveUp(data.broken);
    if ("ready" in data) ready = true;
    if ("result" in data) jobs.shift().settle(data);
    if ("crashed" in data) {
      discard();
      jobs.shift().settle({ problem: `Python crashed (${data.crashed}). It will start afresh.` });
    }
    advance();
  };

  const warmUp = () => {
    if (worker || obstacle()) return;
    const started = new Worker(heldout.url(`_static/heldout/worker.js?v=${heldout.runtime}`), { type: "module" });
    started.onmessage = (event) => started === worker && receive(event);
    started.onerror = (event) => started === worker && giveUp(event.message ?? "its script could not be loaded");
    worker = started;
  };

  // `done` resolves to one of {result}, {problem} and {stopped}. `hear` is told the news meanwhile.
  const ask = (task, details, { file, hear = () => {} } = {}) => {
    const job = { message: { task, details, file }, hear };
    const done = new Promise((settle) => (job.settle = settle));
    const stop = () => {
      if (!jobs.includes(job)) return;
      jobs.splice(jobs.indexOf(job), 1);
      job.settle({ stopped: true });
      if (!job.sent) return;
      discard(); // only a page with special headers can interrupt Python without ending it
      warmUp();
      advance();
    };
    if (obstacle()) {
      job.settle({ problem: obstacle() });
    } else {
      jobs.push(job);
      advance();
    }
    return { done, stop };
  };

  heldout.python = { ask, warmUp, obstacle };
  heldout.STARTING = "Starting Python in this tab. The first time, that is a download of about 10 MB…";
}
