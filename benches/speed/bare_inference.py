"""Times onnxruntime for onnxruntime.rs, which sends the models and then each incident as a line.

Each answer holds the seconds for both ways to use the cores: all on one text, and one on each.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime
from safetensors.numpy import load_file

Job = tuple[onnxruntime.InferenceSession, dict[str, npt.NDArray[np.int32]]]


def session(graph: str, weights: str, threads: int) -> onnxruntime.InferenceSession:
    model = onnx.load(graph, load_external_data=False)
    tensors = load_file(weights)
    for tensor in model.graph.initializer:
        if tensor.external_data:
            tensor.CopyFrom(onnx.numpy_helper.from_array(tensors[tensor.name], tensor.name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads of one session would otherwise spin against the next session's.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def seconds(
    sessions: list[onnxruntime.InferenceSession], incident: list[Any], pool: ThreadPoolExecutor
) -> float:
    jobs: list[Job] = []
    for loaded, texts in zip(sessions, incident, strict=True):
        names = [wanted.name for wanted in loaded.get_inputs()]
        jobs += [(loaded, {n: np.array([text[n]], np.int32) for n in names}) for text in texts]
    started = time.perf_counter()
    list(pool.map(lambda job: job[0].run(None, job[1]), jobs))
    return time.perf_counter() - started


if __name__ == "__main__":
    models, cores = json.loads(sys.stdin.readline()), int(sys.argv[1])
    ways = [
        ([session(graph, weights, each) for graph, weights in models], ThreadPoolExecutor(workers))
        for each, workers in ((cores, 1), (1, cores))
    ]
    for line in sys.stdin:
        times = [seconds(sessions, json.loads(line), pool) for sessions, pool in ways]
        print(json.dumps(times), flush=True)
