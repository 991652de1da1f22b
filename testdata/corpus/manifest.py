#!/usr/bin/env python3
"""Turns lines of "FILE<tab>what it exercises" into manifest.tsv.

This is a minimal parser that shares nothing with the library. Each perf in
PERFDATA_PERF is asked for its sample count, and named if it agrees.
"""
import glob
import os
import re
import struct
import subprocess
import sys

SAMPLE, ATTR, TRACING_DATA, AUXTRACE, COMPRESSED, COMPRESSED2 = 9, 64, 66, 71, 81, 83


def scan(path):
    members = sorted(glob.glob(path + "/data.*"))
    main = open(path + "/data" if os.path.isdir(path) else path, "rb").read()
    order = "<" if main[:8] == b"PERFILE2" else ">"
    events, by_id, state = [], {}, "whole"

    def get(b, at, form):
        return struct.unpack_from(order + form, b, at)

    def add_event(attr, ids):
        events.append(get(attr, 24, "QQ"))
        by_id.update((i, events[-1]) for i in get(ids, 0, f"{len(ids) // 8}Q"))

    def walk(b):
        at, packed = 0, b""
        while at < len(b):
            kind, _, size = get(b, at, "IHH")
            body = b[at + 8 : at + size]
            at += size
            if kind == SAMPLE:
                yield body
            elif kind == ATTR:
                add_event(body, body[get(body, 4, "I")[0] :])
            elif kind in (TRACING_DATA, AUXTRACE):
                at += get(body, 0, "I" if kind == TRACING_DATA else "Q")[0]
            elif kind == COMPRESSED:
                packed += body
            elif kind == COMPRESSED2:
                packed += body[8 : 8 + get(body, 0, "Q")[0]]
        assert at == len(b), path
        if packed:  # perf never ends its frame, so add an empty last block
            yield from walk(subprocess.run(["zstd", "-dc"], input=packed + b"\1\0\0", capture_output=True, check=True).stdout)

    data = main[16:]
    if get(main, 8, "Q")[0] != 16:
        stride, attrs, attrs_size, start, size = get(main, 16, "5Q")
        for at in range(attrs, attrs + attrs_size, stride):
            ids, n = get(main, at + stride - 16, "QQ")
            add_event(main[at:], main[ids : ids + n])
        data, state = (main[start : start + size], state) if size else (main[start:], "killed")

    count = total = 0
    for b in [data] + [open(m, "rb").read() for m in members]:
        for body in walk(b):
            words = list(get(body, 0, f"{len(body) // 8}Q"))
            # Without IDENTIFIER all events have one layout.
            bits, read = by_id.get(words[0], events[0]) if events[0][0] >> 16 & 1 else events[0]
            field = {bit: words.pop(0) for bit in (16, 0, 1, 2, 3, 6, 9, 7, 8) if bits >> bit & 1}
            tid = field.get(1, 0) >> 32 if order == "<" else field.get(1, 0) & 0xFFFFFFFF
            total += field.get(0, 0) + tid + field.get(2, 0)
            if bits & 16:
                values = words.pop(0) if read & 8 else 1
                del words[: bin(read & 3).count("1") + values * (1 + bin(read & 20).count("1"))]
            if bits & 32:
                total += sum(words[1 : 1 + words[0]])
            count += 1
    return count, total % 2**64, state


def perf_count(perf, path):
    env = {"PATH": "/usr/bin:/bin", "DEBUGINFOD_URLS": "", "PERF_CONFIG": "/dev/null"}
    run = subprocess.run([perf, "script", "-f", "-D", "-F", "tid", "-i", path], env=env, capture_output=True)
    if b"PERF_RECORD_" not in run.stdout:
        return None
    return len(re.findall(rb"\]: PERF_RECORD_SAMPLE\(", run.stdout))


print("file\tsamples\tchecksum\tconfirmed_by\tstate\texercises")
for line in sys.stdin:
    name, exercises = line.rstrip("\n").split("\t")
    count, total, state = scan(name)
    perfs = (entry.split("=") for entry in os.environ["PERFDATA_PERF"].split(","))
    agree = "+".join("perf-" + version for version, perf in perfs if perf_count(perf, name) == count)
    print(f"{name}\t{count}\t{total:016x}\t{agree or 'none'}\t{state}\t{exercises}")
