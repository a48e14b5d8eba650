"""ONNX's own node tests for its three normalization operators."""

import warnings

import numpy as np
import pytest
from onnx.backend.test.loader import load_model_tests
from onnx.helper import get_attribute_value

from bnorm_ocl import BatchNormDesc, GroupNormDesc, InstanceNormDesc, Primitive, RunningStats

OPERATORS = ("BatchNormalization", "GroupNormalization", "InstanceNormalization")


def run_node(engine, node, src, scale, shift, mean=None, variance=None):
    attributes = {each.name: get_attribute_value(each) for each in node.attribute}
    arguments = engine, src.shape, src.dtype, {3: "ncw", 4: "nchw"}[src.ndim]
    keywords = {"flags": "CH", "eps": attributes.get("epsilon", 1e-5)}
    arrays = {"src": src, "scale": scale, "shift": shift}
    if node.op_type == "GroupNormalization":
        desc = GroupNormDesc(*arguments, groups=attributes["num_groups"], **keywords)
    elif node.op_type == "InstanceNormalization":
        desc = InstanceNormDesc(*arguments, **keywords)
    else:
        prop = "training" if attributes.get("training_mode") else "inference"
        running = RunningStats(attributes.get("momentum", 0.9), "onnx")
        desc = BatchNormDesc(*arguments, prop=prop, running=running, **keywords)
        arrays |= {"running_mean": mean.copy(), "running_variance": variance.copy()}
    dst = Primitive(desc).execute(**arrays).dst
    return [dst, arrays.get("running_mean"), arrays.get("running_variance")][: len(node.output)]


@pytest.fixture(scope="module")
def node_cases():
    with warnings.catch_warnings():  # building the other operators' cases overflows on purpose
        warnings.simplefilter("ignore", RuntimeWarning)
        cases = load_model_tests(kind="node")
    nodes = {case.name: [node.op_type for node in case.model.graph.node] for case in cases if case.model}
    return [case for case in cases if nodes.get(case.name) in [[operator] for operator in OPERATORS]]


def test_node_cases(engine, node_cases):
    assert len(node_cases) >= 9
    for case in node_cases:
        for inputs, outputs in case.data_sets:
            results = run_node(engine, case.model.graph.node[0], *inputs)
            for result, output in zip(results, outputs, strict=True):
                np.testing.assert_allclose(
                    result, output, case.rtol, case.atol, err_msg=case.name, strict=True
                )
