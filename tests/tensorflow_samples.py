"""Writes small models in the Universal Sentence Encoder's layouts: `python -m ... FOLDER`."""

import sys
from pathlib import Path

import tensorflow as tf

from tests.onnx_samples import DENSE, TABLE, WORDS

STRINGS = tf.TensorSpec([None], tf.string, name="inputs")


def averaged(texts, lookup, table, dense):
    words = tf.strings.split(tf.strings.regex_replace(tf.strings.lower(texts), r"\.", ""), " ")
    words = words.to_tensor("")
    present = tf.cast(tf.not_equal(words, ""), tf.float32)[..., None]
    rows = tf.gather(table, lookup.lookup(words)) * present
    return tf.math.l2_normalize(tf.tanh(tf.reduce_sum(rows, 1) @ dense), 1)


def parts():
    ids = tf.range(len(WORDS), dtype=tf.int64)
    lookup = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(WORDS, ids), 1)
    return lookup, tf.Variable(TABLE), tf.Variable(DENSE)


def write_saved_model(folder, wrap, *, signature=True):
    model = tf.Module()
    model.parts = parts()
    model.__call__ = tf.function(lambda inputs: wrap(averaged(inputs, *model.parts)), [STRINGS])
    tf.saved_model.save(model, str(folder), signatures=model.__call__ if signature else {})


def write_hub_module(folder, *, lite=False):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        texts = v1.placeholder(tf.string, [None])
        vectors = averaged(texts, *parts())
        names = ("values", "indices", "dense_shape")
        inputs = {name: v1.placeholder(tf.int64) for name in names} if lite else {"text": texts}
        signature = v1.saved_model.predict_signature_def(inputs, {"default": vectors})
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(folder))
        builder.add_meta_graph_and_variables(
            session, [], {"default": signature}, main_op=v1.tables_initializer()
        )
        builder.add_meta_graph(["train"], {"default": signature})
        builder.save()
    (folder / "tfhub_module.pb").write_bytes(b"\x08\x03")


if __name__ == "__main__":
    out = Path(sys.argv[1])
    write_saved_model(out / "3", lambda vectors: {"outputs": vectors}, signature=False)
    write_saved_model(out / "4", lambda vectors: vectors)
    write_saved_model(out / "classifier", lambda vectors: vectors[:, :2])
    write_hub_module(out / "2")
    write_hub_module(out / "lite", lite=True)
