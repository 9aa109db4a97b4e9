// An extension of the benchmarks' own. It shares Poolwatch's extension host, and measures it from inside.
/* eslint-disable @typescript-eslint/no-require-imports */
const { readFileSync } = require('node:fs');
const { Session } = require('node:inspector/promises');
const { connect } = require('node:net');
const { createInterface } = require('node:readline');
const vscode = require('vscode');

/** Linux counts how long the main thread has run, and how long it has waited for a core. */
function now() {
  const counters = process.platform === 'linux' ? readFileSync('/proc/self/schedstat', 'utf8') : '';
  const [work, queued] = counters ? counters.split(' ').map((nanoseconds) => nanoseconds / 1e9) : [NaN, NaN];
  const wall = performance.now() / 1000;
  return { wall, work, unqueued: wall - queued };
}

let inspector;
let stopWatching;
let letStartUpFinish;

function inspect(method, parameters) {
  if (!inspector) (inspector = new Session()).connect();
  return inspector.post(method, parameters);
}

const ANSWERS = {
  host: () => `VS Code ${vscode.version} on Node ${process.versions.node}`,

  /** Desktop VS Code 1.99 has Node 20.18, which cannot require an ES module; the code-server of that version can. */
  forgetRequiringModules() {
    Object.defineProperty(process.features, 'require_module', { value: false });
  },

  async activate() {
    const extension = vscode.extensions.getExtension('poolwatch.poolwatch');
    if (extension.isActive) throw new Error('Poolwatch was active before the probe could time that.');
    const start = now();
    await extension.activate();
    const end = now();
    letStartUpFinish();
    return { wall: end.wall - start.wall, work: end.work - start.work };
  },

  /** The files of Poolwatch that have been parsed. */
  scripts() {
    const session = new Session();
    const urls = [];
    session.connect();
    session.on('Debugger.scriptParsed', ({ params }) => urls.push(params.url));
    return session
      .post('Debugger.enable')
      .then(() => urls.filter((url) => url.includes('poolwatch.poolwatch')))
      .finally(() => session.disconnect());
  },

  async heap() {
    await inspect('HeapProfiler.collectGarbage');
    return process.memoryUsage().heapUsed;
  },

  watchStalls() {
    const longest = { wall: 0, work: 0, unqueued: 0 };
    let last = now();
    const ticker = setInterval(() => {
      const tick = now();
      for (const key of Object.keys(longest)) longest[key] = Math.max(longest[key], tick[key] - last[key]);
      last = tick;
    }, 1);
    stopWatching = () => (clearInterval(ticker), longest);
  },

  /** The event loop's longest stall since `watchStalls`, the longest less its wait for a core, and its longest work. */
  stalls: () => stopWatching(),

  async startProfile() {
    await inspect('Profiler.enable');
    await inspect('Profiler.start');
  },

  stopProfile: async () => (await inspect('Profiler.stop')).profile,
};

exports.activate = () => {
  const socket = connect(Number(process.env.PROBE_PORT), '127.0.0.1');
  createInterface(socket).on('line', async (question) => {
    const answer = await Promise.resolve()
      .then(ANSWERS[question])
      .then(
        (value) => ({ value }),
        (error) => ({ error: error.message }),
      );
    socket.write(`${JSON.stringify(answer)}\n`);
  });
  // The editor activates Poolwatch once its eager extensions have started, or after 10 s. Until then, the probe can.
  return new Promise((resolve) => (letStartUpFinish = resolve));
};
