// Runs the WebAssembly build of Perfetto's trace_processor, which expects to be a web worker.
//
//   node query.js FOLDER TRACE SQL...
//
// FOLDER has engine_bundle.js and trace_processor.wasm. The output is JSON: for each query
// a list of rows, each a string with "|" between its cells.
'use strict';
const fs = require('fs');
const path = require('path');
const v8 = require('v8');
const vm = require('vm');

const [folder, trace, ...queries] = process.argv.slice(2);

const VARINT = 0, FIXED64 = 1, BYTES = 2;
const APPEND = 1, FINISH = 2, QUERY = 3; // the methods
const CELL_NULL = 1, CELL_INTEGER = 2, CELL_DOUBLE = 3, CELL_STRING = 4;

function varint(n) {
  const bytes = [];
  for (; n > 127; n >>>= 7) bytes.push(n & 127 | 128);
  return Buffer.from([...bytes, n]);
}

function field(number, value) {
  if (typeof value === 'number') return Buffer.concat([varint(number << 3 | VARINT), varint(value)]);
  return Buffer.concat([varint(number << 3 | BYTES), varint(value.length), value]);
}

class Cursor {
  constructor(bytes) {
    this.bytes = Buffer.from(bytes);
    this.at = 0;
  }

  get more() { return this.at < this.bytes.length; }

  take(size) {
    this.at += size;
    return this.bytes.subarray(this.at - size, this.at);
  }

  varint() {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      const byte = this.bytes[this.at++];
      value |= BigInt(byte & 127) << shift;
      if (!(byte & 128)) return BigInt.asIntN(64, value);
    }
  }
}

// Returns the values of one field of a message.
function values(message, number) {
  const found = [];
  for (const c = new Cursor(message); c.more;) {
    const tag = Number(c.varint());
    const type = tag & 7;
    const value = type === VARINT ? c.varint() : c.take(type === FIXED64 ? 8 : Number(c.varint()));
    if (tag >> 3 === number) found.push(value);
  }
  return found;
}

function cells(batch) {
  const [types, integers, doubles, strings] = [1, 2, 3, 5].map((n) => new Cursor(Buffer.concat(values(batch, n))));
  const texts = strings.bytes.toString().split('\0').values();
  return [...types.bytes].map((type) => {
    switch (type) {
      case CELL_NULL: return 'NULL';
      case CELL_INTEGER: return String(integers.varint());
      case CELL_DOUBLE: return String(doubles.take(8).readDoubleLE());
      case CELL_STRING: return texts.next().value;
      default: throw new Error(`a cell of type ${type}`);
    }
  });
}

function check(result, errorField) {
  const error = values(result, errorField).join('');
  if (error) throw new Error(error);
}

function run() {
  let replies = [];
  const port = {postMessage: (data) => replies.push(Buffer.from(data))};
  self.onmessage({data: port});

  let sequence = 0;
  const call = (method, resultField, ...args) => {
    replies = [];
    port.onmessage({data: field(1, Buffer.concat([field(1, sequence++), field(2, method), ...args]))});
    return values(Buffer.concat(replies), 1).flatMap((reply) => values(reply, resultField));
  };

  call(APPEND, 201, field(101, fs.readFileSync(trace))).forEach((result) => check(result, 2));
  call(FINISH, 202);

  const answers = queries.map((sql) => {
    const results = call(QUERY, 203, field(103, field(1, Buffer.from(sql))));
    results.forEach((result) => check(result, 2));

    const columns = values(results[0], 1).length;
    const all = results.flatMap((result) => values(result, 3)).flatMap(cells);
    const rows = [];
    for (let i = 0; i < all.length; i += columns) rows.push(all.slice(i, i + columns).join('|'));
    return rows;
  });
  fs.writeFileSync(1, JSON.stringify(answers));
}

Object.assign(globalThis, {
  self: globalThis,
  location: {href: 'file:///'},
  importScripts() {},
  WorkerGlobalScope: class {},
  XMLHttpRequest: class {
    response = fs.readFileSync(path.join(folder, 'trace_processor.wasm'));
    open() {}
    send() {}
  },
});
v8.setFlagsFromString('--wasm-lazy-compilation --no-wasm-tier-up'); // compiling all takes seconds
console.log = console.error; // the engine's own messages
vm.runInThisContext(fs.readFileSync(path.join(folder, 'engine_bundle.js'), 'utf8'));

// The engine starts through promises, so it is ready when nothing is left to run.
process.once('beforeExit', run);
