"""A real, tiny reader version that needs no torch to build, and invented reports to read."""

import hashlib
import io
from datetime import UTC, datetime

import numpy as np
import onnx
from onnx import numpy_helper, parser
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, NumberObject

from tests.support.models import NETWORK, VOCABULARY, tiny_tokenizer
from trialcast.domain.labels import DIRECTIONS
from trialcast.inference.encoding import SpecialTokens
from trialcast.inference.manifest import (
    MANIFEST_FILE,
    NETWORK_FILE,
    TOKENIZER_FILE,
    Manifest,
    file_digest,
)
from trialcast.inference.reader.feature_models import FEATURE_MODELS_FILE, FeatureModels
from trialcast.inference.reader.pooling import OUTPUTS
from trialcast.inference.reader.question import ARM_TRAITS
from trialcast.inference.reader.reader import ReaderSettings
from trialcast.inference.reader.rows import Mark, RowLengths
from trialcast.inference.reader.trees import LEAF, Trees

SPECIAL_TOKENS = SpecialTokens(start=2, separator=3, mask=4, padding=0)


def _stump(feature, size):
    """`size` where the feature is over a half, and minus that elsewhere."""
    return Trees(
        np.array([[feature, LEAF, LEAF]], np.int16),
        np.array([[0.5, -size, size]], np.float32),
        np.array([[2, 0, 0]], np.uint8),
    )


def write_tiny_reader(folder, seed=0, macro_f1=0.5):
    """Quotes a sentence that holds the outcome's words, and says `not_reported` if none does.

    Its results and probabilities are arbitrary, but depend on the text and on `seed`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    network = parser.parse_model(NETWORK)
    embeddings = np.random.default_rng(seed).normal(size=(len(VOCABULARY) * len(Mark) + 1, OUTPUTS))
    network.graph.initializer.append(
        numpy_helper.from_array(embeddings.astype(np.float32), "embeddings")
    )
    onnx.save(network, folder / NETWORK_FILE)
    tiny_tokenizer().save(str(folder / TOKENIZER_FILE))
    FeatureModels(
        arm_order=np.zeros(ARM_TRAITS),
        evidence=_stump(0, 10),
        difference=_stump(0, 2),
        direction=_stump(0, 1),
        addressed=_stump(1, 1),
    ).write(folder)
    names = (NETWORK_FILE, TOKENIZER_FILE, FEATURE_MODELS_FILE)
    files = {name: file_digest(folder / name) for name in names}
    settings = ReaderSettings(
        lengths=RowLengths(outcome=16, arm=16, sentence=64),
        special_tokens=SPECIAL_TOKENS,
        sentences=3,
    )
    manifest = Manifest(
        kind="reader",
        version=f"20260101-{hashlib.sha256(repr((files, macro_f1)).encode()).hexdigest()[:8]}",
        created=datetime(2026, 1, 1, tzinfo=UTC),
        files=files,
        outputs=OUTPUTS,
        labels=list(DIRECTIONS),
        settings=settings.model_dump(),
        recipe={},
        snapshot_id="none",
        scores={"macro_f1": macro_f1},
    )
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2))
    return folder


def _names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
            for key, value in entries.items()
        }
    )


def _stream(content, **entries):
    stream = DecodedStreamObject()
    stream.set_data(content)
    stream.update(_names(**entries))
    return stream


def pdf_bytes(*pages, scanned=False, password=None):
    """Each page is its lines of text. A scanned page also shows an image."""
    writer = PdfWriter()
    font = _names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    one, eight = NumberObject(1), NumberObject(8)
    image = _stream(
        b"\0",
        Subtype="/Image",
        Width=one,
        Height=one,
        ColorSpace="/DeviceGray",
        BitsPerComponent=eight,
    )
    for lines in pages:
        page = writer.add_blank_page(595, 842)
        escaped = (line.replace("(", r"\(").replace(")", r"\)") for line in lines)
        content = (
            "BT /F1 9 Tf 12 TL 40 800 Td " + "".join(f"({line}) Tj T* " for line in escaped) + "ET"
        )
        resources = _names(Font=_names(F1=font))
        if scanned:
            resources.update(_names(XObject=_names(Scan=writer._add_object(image))))
            content += " /Scan Do"
        page.update(_names(Resources=resources))
        page.replace_contents(_stream(content.encode("latin-1")))
    if password:
        writer.encrypt(password, algorithm="RC4-128")
    output = io.BytesIO()
    writer.write(output)
    return output.getvalue()
