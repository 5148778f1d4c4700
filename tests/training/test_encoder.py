from random import Random

import numpy as np
import pytest

from dashreply.bundle.tables import pack_tables
from dashreply.model_loader import ModelLoader
from dashreply.semantics.encoder import FIRST_WORD_ROW
from dashreply.text.tokeniser import tokenise
from dashreply_export.formats.writing import read_models

MODELS = read_models()
TEXTS = ["On my way.", "Can you pick up the kids from school in ten minutes?", "tomoro nite"]


def test_sentence_vector_is_independent_of_batch_size():
    encoder, sentences = ModelLoader(MODELS).encoder, [tokenise(text) for text in TEXTS]
    np.testing.assert_allclose(
        encoder.embed_sentences(sentences), encoder.embed_sentences(sentences, batch_size=1), atol=1e-5
    )


def test_onnx_encoder_equals_pytorch_student():
    torch = pytest.importorskip("torch", reason="the extra `encoder` is not installed")
    from dashreply_training.models.encoder.distillation import run_student
    from dashreply_training.models.encoder.examples import IGNORED_TAG, ExampleBuilder, build_vocabulary
    from dashreply_training.models.encoder.student import Student

    torch.manual_seed(0)
    vocabulary, rare_words = build_vocabulary(TEXTS[:2], [])
    student, builder = (
        Student(FIRST_WORD_ROW + len(vocabulary)),
        ExampleBuilder(MODELS, vocabulary, rare_words, Random(0)),
    )
    embedding, graph = student.export_model()
    tables = pack_tables({"vocabulary": vocabulary, "embedding": embedding})
    encoder = ModelLoader(MODELS.with_sections({"encoder.msgpack": tables, "encoder.onnx": graph})).encoder
    with torch.no_grad():
        expected = run_student(student, [builder.build_example([(text, IGNORED_TAG)]) for text in TEXTS], builder)[
            0
        ].numpy()
    np.testing.assert_allclose(encoder.embed_sentences([tokenise(text) for text in TEXTS]), expected, atol=0.01)
