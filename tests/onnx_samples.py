"""Tiny ONNX graphs, each with the plain calculation that it stands for."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from tests import samples

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "##s", *samples.toy_vectors()]
WIDTH = 12
TABLE = np.random.default_rng(1).normal(size=(len(WORDS), WIDTH)).astype(np.float32)
DENSE = np.random.default_rng(2).normal(size=(WIDTH, WIDTH)).astype(np.float32) / 3
node = helper.make_node


def save(path, nodes, inputs, outputs, weights, **options):
    stored = [numpy_helper.from_array(np.asarray(value), name) for name, value in weights.items()]
    ports = ([helper.make_tensor_value_info(*port) for port in each] for each in (inputs, outputs))
    opsets = [helper.make_opsetid("", 12), helper.make_opsetid("ai.onnx.contrib", 1)]
    graph = helper.make_graph(nodes, "tiny", *ports, stored)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path, **options)
    return path


def write_tokenizer(folder):
    vocabulary = {word: index for index, word in enumerate(WORDS)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    # Published files often keep settings like these, which must not be obeyed.
    tokenizer.enable_padding(length=20)
    tokenizer.enable_truncation(3)
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text('{"max_position_embeddings": 10, "hidden_size": 12}')


def plain_states(text, special=True):
    """Each token's row, plus the sum of all the rows, through a dense layer."""
    tokens = text.lower().replace(".", " .").split()
    rows = TABLE[[WORDS.index(t) for t in (["[CLS]", *tokens, "[SEP]"] if special else tokens)]]
    return np.tanh((rows + rows.sum(0)) @ DENSE)


def write_encoder(path, outputs=None, shape=("batch", "tokens"), **options):
    """`outputs` maps a name to "states", "top" (their maximum) or "two" (two scores)."""
    nodes = [
        node("Gather", ["table", "input_ids"], ["rows"]),
        node("Cast", ["attention_mask"], ["mask"], to=TensorProto.FLOAT),
        node("Unsqueeze", ["mask"], ["mask3"], axes=[2]),
        node("Mul", ["rows", "mask3"], ["seen"]),
        node("ReduceSum", ["seen"], ["sum"], axes=[1]),
        node("Add", ["rows", "sum"], ["mixed"]),
        node("MatMul", ["mixed", "dense"], ["product"]),
        node("Tanh", ["product"], ["states"]),
        node("ReduceMax", ["states"], ["top"], axes=[1], keepdims=0),
        node("MatMul", ["top", "head"], ["two"]),
    ]
    outputs = outputs or {"last_hidden_state": "states"}
    nodes += [node("Identity", [source], [name]) for name, source in outputs.items()]
    shapes = {"states": [*shape, WIDTH], "top": [shape[0], WIDTH], "two": [shape[0], 2]}
    return save(
        path,
        nodes,
        [("input_ids", TensorProto.INT64, shape), ("attention_mask", TensorProto.INT32, shape)],
        [(name, TensorProto.FLOAT, shapes[source]) for name, source in outputs.items()],
        {"table": TABLE, "dense": DENSE, "head": DENSE[:, :2].copy()},
        **options,
    )


def write_quantised(source, path):
    """Round the dense layer's input by the range of the whole batch, as dynamic quantising does."""
    model = onnx.load(source)
    at = next(n for n, each in enumerate(model.graph.node) if each.output == ["product"])
    model.graph.node[at].input[0] = "rounded"
    parts = ["bytes", "scale", "zero"]
    model.graph.node.insert(at, node("DequantizeLinear", parts, ["rounded"]))
    model.graph.node.insert(at, node("DynamicQuantizeLinear", ["mixed"], parts))
    onnx.save(model, path)


def plain_universal(text):
    """An averaging network: the words' sum, a dense layer, and unit length."""
    rows = TABLE[[WORDS.index(word) for word in text.lower().replace(".", "").split()]]
    vector = np.tanh(rows.sum(0) @ DENSE)
    return vector / np.linalg.norm(vector)


def write_universal(path):
    """The string operators and port names that tf2onnx writes."""
    contrib = {"domain": "ai.onnx.contrib"}
    nodes = [
        node("StringNormalizer", ["inputs:0"], ["lower"], case_change_action="LOWER"),
        node("StringRegexReplace", ["lower", "stop", "nothing"], ["clean"], **contrib),
        node("StringSplit", ["clean", "space", "yes"], ["at", "words", "size"], **contrib),
        node(
            "CategoryMapper",
            ["words"],
            ["ids"],
            domain="ai.onnx.ml",
            cats_strings=WORDS,
            cats_int64s=list(range(len(WORDS))),
            default_int64=1,
        ),
        node("Gather", ["table", "ids"], ["rows"]),
        node("ReduceSum", ["rows"], ["sum"], axes=[0]),
        node("MatMul", ["sum", "dense"], ["product"]),
        node("Tanh", ["product"], ["raw"]),
        node("LpNormalization", ["raw"], ["Identity:0"]),
    ]
    strings = {"stop": r"\.", "nothing": "", "space": " "}
    weights = {name: np.array([value], dtype=object) for name, value in strings.items()}
    return save(
        path,
        nodes,
        [("inputs:0", TensorProto.STRING, ["n"])],
        [("Identity:0", TensorProto.FLOAT, ["n", WIDTH])],
        {**weights, "yes": [True], "table": TABLE, "dense": DENSE},
    )
