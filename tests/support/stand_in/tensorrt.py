"""Stands in for the releases that CI cannot get, and for crashes and hangs. Runs on Python 3.6.

STAND_IN_VERSION picks the API, as NVIDIA's bindings of that release have it. STAND_IN_FAULT is like
`parse:segfault`. The "engine" multiplies its one input by STAND_IN_GAIN, in host memory. With the FP16 flag
it takes STAND_IN_FP16_GAIN instead, unless its one layer is held in FP32.
"""

import array
import ctypes
import enum
import json
import os
import signal
import subprocess
import sys
import time
import types

__version__ = os.environ["STAND_IN_VERSION"]
RELEASE = tuple(map(int, __version__.split(".")[:2]))
SHAPE = json.loads(os.environ.get("STAND_IN_SHAPE", "[1, 4]"))


def log(level, text):
    old = {"E": "ERROR", "I": "INFO", "V": "VERBOSE"}[level]
    prefix = "[TensorRT] " + old + ":" if RELEASE < (8, 2) else "[01/02/2026-03:04:05] [TRT] [" + level + "]"
    print(prefix, text, file=sys.stderr, flush=True)


def record(**fields):
    with open("stand_in.jsonl", "a") as file:
        file.write(json.dumps(fields) + "\n")


def reach(stage):
    if stage != "run":
        log("I", "reached " + stage)
    where, _, fault = os.environ.get("STAND_IN_FAULT", "").partition(":")
    if where != stage:
        return None
    if fault in ("segfault", "abort", "killed"):
        os.kill(os.getpid(), {"segfault": signal.SIGSEGV, "abort": signal.SIGABRT, "killed": signal.SIGKILL}[fault])
    if fault.startswith("raise "):
        raise RuntimeError(fault.partition(" ")[2])
    if fault in ("hang", "hog"):
        held = b"x" * (300 << 20 if fault == "hog" else 1)
        helper = subprocess.Popen(["sleep", "60"]) if "STAND_IN_HELPER" in os.environ else None
        record(pids=[os.getpid()] + ([helper.pid] if helper else []))
        time.sleep(60)
        del held
    log("E", fault)
    return fault


class Driver:
    """libcuda, on host memory."""

    blocks = []  # noqa: RUF012

    def cuMemAlloc_v2(self, pointer, size):
        self.blocks.append(ctypes.create_string_buffer(size.value))
        pointer._obj.value = ctypes.addressof(self.blocks[-1])

    def cuMemcpyHtoD_v2(self, address, data, size):
        ctypes.memmove(address.value, data, size.value)

    def cuMemcpyDtoH_v2(self, data, address, size):
        ctypes.memmove(data, address.value, size.value)

    def cuEventElapsedTime(self, milliseconds, start, end):
        milliseconds._obj.value = 0.01 if self.copying else float(os.environ.get("STAND_IN_MS", "2"))

    def cuMemcpyHtoDAsync_v2(self, *arguments):
        self.copying = True

    cuMemcpyDtoHAsync_v2 = cuMemcpyHtoDAsync_v2

    def cuEventCreate(self, event, flags):
        self.copying = False

    def __getattr__(self, name):
        return lambda *arguments: 0


_load = ctypes.CDLL
ctypes.CDLL = lambda name, *rest: Driver() if name == "libcuda.so.1" else _load(name, *rest)


def names(*words):
    return enum.IntEnum("Enumeration", {word: value for value, word in enumerate(words)})


DataType = enum.Enum("DataType", "FLOAT INT32")
NetworkDefinitionCreationFlag = names(
    *(["EXPLICIT_BATCH"] if RELEASE < (11, 0) else []), *(["STRONGLY_TYPED"] if RELEASE >= (9, 0) else [])
)
BuilderFlag = names("GPU_FALLBACK", *(["FP16", "INT8"] if RELEASE < (11, 0) else []))
float32, float16 = "float32", "float16"
MemoryPoolType = names("WORKSPACE")
LayerInformationFormat = names("ONELINE", "JSON")
ProfilingVerbosity = names("DETAILED" if RELEASE >= (8, 2) else "VERBOSE")
if RELEASE < (11, 0):
    IInt8EntropyCalibrator2 = type("IInt8EntropyCalibrator2", (), {})


class IProfiler:
    pass


class Logger:
    INFO, VERBOSE = 3, 4

    def __init__(self, severity):
        self.min_severity = severity


class Profile:
    def set_shape(self, name, *shapes):
        record(profile=[name, shapes])


class Config:
    __slots__ = (
        "flags",
        "avg_timing_iterations",
        "profiling_verbosity",
        *(["int8_calibrator"] if RELEASE < (11, 0) else []),
        *(["max_workspace_size"] if RELEASE < (10, 0) else []),
        *(["builder_optimization_level"] if RELEASE >= (8, 6) else []),
    )

    def __init__(self):
        for name in self.__slots__:
            setattr(self, name, None)
        self.flags = []

    def set_flag(self, flag):
        self.flags.append(flag.name)

    def add_optimization_profile(self, profile):
        pass

    if RELEASE >= (8, 4):

        def set_memory_pool_limit(self, pool, size):
            pass


class Builder:
    num_DLA_cores = 0

    def __init__(self, logger):
        if reach("start"):
            raise TypeError("pybind11::init(): factory function returned nullptr")

    create_builder_config, create_optimization_profile = Config, Profile

    def create_network(self, flags):
        record(network_flags=flags)
        tensor = types.SimpleNamespace(name="x", shape=SHAPE, dtype=DataType.FLOAT, is_shape_tensor=False)
        layer = types.SimpleNamespace(name="first", precision=None, num_outputs=1, get_output=lambda index: tensor)
        layer.set_output_type = lambda index, kind: None
        network = types.SimpleNamespace(num_inputs=1, get_input=lambda index: tensor, num_layers=1, layers=[layer])
        network.get_layer = network.layers.__getitem__
        return network

    def _build(self, network, config):
        level = getattr(config, "builder_optimization_level", None)
        record(flags=config.flags, level=level, workspace=getattr(config, "max_workspace_size", None))
        if getattr(config, "int8_calibrator", None):
            self._calibrate(config.int8_calibrator)
        if (level == 0 and reach("fast build")) or reach("build"):
            return None
        record(layers={layer.name: layer.precision for layer in network.layers})
        held = all(layer.precision for layer in network.layers)
        wrong = "FP16" in config.flags and "STAND_IN_FP16_GAIN" in os.environ and not held
        plan = b"ftrt" + os.environ.get("STAND_IN_FP16_GAIN" if wrong else "STAND_IN_GAIN", "1").encode()
        return Engine(plan) if RELEASE < (8, 0) else plan

    def _calibrate(self, calibrator):
        reach("calibrate")
        cache = calibrator.read_calibration_cache() or b""
        if cache.startswith(b"TRT-8601-EntropyCalibration2"):
            return
        if cache:
            log("I", "Calibration table does not match calibrator algorithm type.")
        for addresses in iter(lambda: calibrator.get_batch(["x"]), None):
            record(batch=list((ctypes.c_float * 4).from_address(addresses[0])))
        calibrator.write_calibration_cache(memoryview(b"TRT-8601-EntropyCalibration2\nx: 3c010a14\n"))

    if RELEASE < (8, 0):
        build_engine = _build
    else:
        build_serialized_network = _build


class OnnxParser:
    num_errors = 0

    def __init__(self, network, logger):
        pass

    def parse(self, model):
        log("V", "Parsing node: first [Relu]")
        self.fault = reach("parse")
        self.num_errors = int(bool(self.fault))
        return not self.fault

    def get_error(self, index):
        answers = {"node": 0, "func": "importRelu", "code": "ErrorCode.UNSUPPORTED_NODE", "desc": self.fault}
        return types.SimpleNamespace(**{name: (lambda value=value: value) for name, value in answers.items()})

    if RELEASE >= (7, 2):
        parse_from_file = parse


class Runtime:
    def __init__(self, logger):
        pass

    def deserialize_cuda_engine(self, plan):
        return Engine(plan)


class Engine:
    """Also its own execution context and inspector."""

    def __init__(self, plan):
        self.plan = plan

    def serialize(self):
        return self.plan

    def create_execution_context(self):
        self.addresses = {}
        return self

    def execute_async_v2(self, addresses, stream):
        if hasattr(self, "profiler"):
            self.profiler.report_layer_time("first", 2.0)
        source = (ctypes.c_float * 4).from_address(addresses[0])
        if reach("run"):
            return False
        gain = float(self.plan[4:])
        ctypes.memmove(addresses[1], array.array("f", [max(each, 0) * gain for each in source]).tobytes(), 16)
        return True

    if RELEASE >= (8, 2):
        create_engine_inspector = create_execution_context

        def get_engine_information(self, kind):
            spelt = os.environ.get("STAND_IN_FORMAT", "Four wide channel vectorized row major Int8 format")
            count = int(os.environ.get("STAND_IN_LAYERS", "1"))
            layers = [("Reformat", "Row major linear FP32"), *[("CaskConvolution", spelt)] * count]
            return json.dumps(
                {"Layers": [{"Name": a, "LayerType": a, "Inputs": [{"Format/Datatype": b}]} for a, b in layers]}
            )

    if RELEASE >= (8, 5):
        num_io_tensors = 2
        get_tensor_name = staticmethod("xy".__getitem__)
        get_tensor_mode = staticmethod({"x": "TensorIOMode.INPUT", "y": "TensorIOMode.OUTPUT"}.get)
        get_tensor_dtype = staticmethod(lambda name: DataType.FLOAT)
        get_tensor_shape = staticmethod(lambda name: (1, 4))
        is_shape_inference_io = set_input_shape = staticmethod(lambda *arguments: False)

        def set_tensor_address(self, name, address):
            self.addresses[name] = address

        def execute_async_v3(self, stream):
            return self.execute_async_v2([self.addresses["x"], self.addresses["y"]], stream)

    else:
        num_bindings = 2
        get_binding_name = staticmethod("xy".__getitem__)
        binding_is_input = staticmethod("x".__eq__)
        get_binding_dtype = staticmethod(lambda name: DataType.FLOAT)
        get_binding_shape = staticmethod(lambda index: (1, 4))
        is_shape_binding = set_binding_shape = staticmethod(lambda *arguments: False)
