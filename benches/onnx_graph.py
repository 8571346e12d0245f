"""A ModernBERT encoder for ONNX Runtime, made of its fused operators from the model's own weights."""

import json
from pathlib import Path

import ml_dtypes  # noqa: F401, since it teaches NumPy the weights' type.
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file

LONGEST = 1024
FUSED = "com.microsoft"
INPUTS = {
    "ids": (TensorProto.INT64, ["texts", "tokens"]),
    # Added to the scores: in the layers that see all tokens, and in those that see only near ones.
    "global": (TensorProto.FLOAT, ["texts", 1, "tokens", "tokens"]),
    "local": (TensorProto.FLOAT, ["texts", 1, "tokens", "tokens"]),
}


class Graph:
    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        stored = load_file(folder / "model.safetensors")
        self.weights = {name: it.astype(np.float32) for name, it in stored.items()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: NDArray[np.float32] | NDArray[np.int64]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def add(self, kind: str, *inputs: str, domain: str = "", **attributes: float) -> str:
        output = f"n{len(self.nodes)}"
        node = helper.make_node(kind, inputs, [output], output, domain=domain)
        node.attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
        self.nodes.append(node)
        return output

    def norm(self, rows: str, name: str) -> str:
        gain = self.constant(self.weights[f"{name}.weight"])
        return self.add("LayerNormalization", rows, gain, epsilon=self.config["norm_eps"])

    def products(self, rows: str, name: str, parts: int = 1) -> list[str]:
        weights = np.split(self.weights[f"{name}.weight"], parts)
        return [self.add("MatMul", rows, self.constant(part.T)) for part in weights]

    def attention(self, rows: str, layer: int) -> str:
        heads = self.config["num_attention_heads"]
        reach = "local" if layer % self.config["global_attn_every_n_layers"] else "global"
        pairs = self.config["hidden_size"] // heads // 2
        speeds = self.config[f"{reach}_rope_theta"] ** (-np.arange(pairs) / pairs)
        angles = np.outer(np.arange(LONGEST), speeds).astype(np.float32)
        turns = [
            self.constant(it) for it in (np.zeros(1, np.int64), np.cos(angles), np.sin(angles))
        ]
        *turned, values = self.products(rows, f"layers.{layer}.attn.Wqkv", 3)
        turned = [self.add("RotaryEmbedding", it, *turns, domain=FUSED) for it in turned]
        mixed = self.add(
            "MultiHeadAttention", *turned, values, "", "", reach, domain=FUSED, num_heads=heads
        )
        return self.products(mixed, f"layers.{layer}.attn.Wo")[0]

    def build(self) -> onnx.ModelProto:
        words = self.constant(self.weights["embeddings.tok_embeddings.weight"])
        state = self.norm(self.add("Gather", words, "ids"), "embeddings.norm")
        for layer in range(self.config["num_hidden_layers"]):
            at = f"layers.{layer}"
            rows = self.norm(state, f"{at}.attn_norm") if layer else state
            state = self.add("Add", state, self.attention(rows, layer))
            wide, gate = self.products(self.norm(state, f"{at}.mlp_norm"), f"{at}.mlp.Wi", 2)
            gated = self.add("Mul", self.add("Mul", wide, self.add("Sigmoid", wide)), gate)
            state = self.add("Add", state, self.products(gated, f"{at}.mlp.Wo")[0])
        output = helper.make_tensor_value_info(
            self.norm(state, "final_norm"), TensorProto.FLOAT, None
        )
        inputs = [helper.make_tensor_value_info(name, *kind) for name, kind in INPUTS.items()]
        graph = helper.make_graph(self.nodes, "encoder", inputs, [output], self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9)


def export(folder: Path, full: Path, quantised: Path) -> None:
    onnx.save(Graph(folder).build(), full)
    quantize_dynamic(
        full,
        quantised,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        weight_type=QuantType.QInt8,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )


def inputs(texts: list[list[int]], reach: int) -> dict[str, NDArray[np.generic]]:
    longest = max(map(len, texts))
    places = np.arange(longest)
    is_word = places < np.array([len(text) for text in texts])[:, None, None, None]
    apart = abs(places - places[:, None])
    masks = {"global": is_word & (apart >= 0), "local": is_word & (apart <= reach)}
    ids = np.array([text + [0] * (longest - len(text)) for text in texts])
    unseen = {name: np.where(it, np.float32(0), np.float32(-1e4)) for name, it in masks.items()}
    return {"ids": ids, **unseen}
