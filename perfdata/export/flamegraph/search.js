// The search among the names of functions.

const PATTERN_TIME_LIMIT_MS = 2000;

// patternWorker runs in a worker, because a pattern can take years and only a worker can be stopped.
function patternWorker() {
  onmessage = ({data: {pattern, names}}) => {
    postMessage({started: true});
    try {
      const regex = new RegExp(pattern, "i");
      postMessage({matches: names.map(name => regex.test(name))});
    } catch (error) {
      postMessage({problem: "Bad pattern: " + error.message});
    }
  };
}

// A Search has the result for the latest text. It calls onResult when one arrives later.
class Search {
  matches = null; // for each function's label, whether it matches; null without a result
  problem = ""; // why there is no result
  #text = "";
  #isPattern = false;
  #worker = null;
  #timer = 0;
  #names = data.labels.map(label => label.name);
  #workerAddress = URL.createObjectURL(new Blob([`(${patternWorker})()`], {type: "text/javascript"}));

  constructor(onResult) {
    this.onResult = onResult;
  }

  find(text, isPattern) {
    if (text === this.#text && isPattern === this.#isPattern) {
      return;
    }
    this.#text = text;
    this.#isPattern = isPattern;
    this.#settle({});

    const wanted = text.trim().toLowerCase();
    if (wanted === "") {
      return;
    }
    if (isPattern) {
      this.#startWorker(text);
    } else {
      this.matches = this.#names.map(name => name.toLowerCase().includes(wanted));
    }
  }

  #settle({matches = null, problem = ""}) {
    clearTimeout(this.#timer);
    this.#worker?.terminate();
    this.#worker = null;
    this.matches = matches;
    this.problem = problem;
  }

  #startWorker(pattern) {
    const worker = new Worker(this.#workerAddress);
    this.#worker = worker;
    this.problem = "Searching…";

    const finish = result => {
      if (this.#worker === worker) {
        this.#settle(result);
        this.onResult();
      }
    };
    const giveUp = () => finish({problem: "The pattern takes too long, and was stopped."});

    worker.onerror = () => finish({problem: "This browser does not let the page search by pattern."});
    worker.onmessage = ({data: message}) => {
      if (!message.started) {
        finish(message);
      } else if (this.#worker === worker) {
        this.#timer = setTimeout(giveUp, PATTERN_TIME_LIMIT_MS);
      }
    };
    worker.postMessage({pattern, names: this.#names});
  }

  has(id) {
    return this.matches?.[id] === true;
  }

  // shareOf adds up the stacks that have a match, each once.
  shareOf(stacks) {
    return stacks.reduce((sum, stack) => stack.frames.some(id => this.has(id)) ? sum + stack.share : sum, 0);
  }
}
