"""A bad flag or file gets one message and exit status 2."""

import shutil

import pytest
from driving import STORED_RECORD

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--fast", "--fast"),
        ("--backend=onnxrt", "choose from: pytorch"),
        ("--backend=onnxruntime,openvino", "repeat --backend"),
        ("--backend=onnxruntime:level=1", '"optimize"'),
        ("--backend=onnxruntime:optimize=most", "it takes: all"),
        ("--precision=fp33", "it takes: fp32"),
        ("--device=tpu", "it takes: cpu"),
        ("--threads=0", "--threads takes"),
        ("--batch=1,,2", "--batch takes"),
        ("--batch=1000000000", "is free"),
        ("--shape=z=1x4", 'it has: "x"'),
        ("--shape=x=1x5", "does not allow 1x5"),
        ("--dim=seq=3", '"N"'),
        ("--input=x=absent.npy", "absent.npy"),
        ("--data=absent", "absent"),
        ("--tolerance=nan", "--tolerance takes"),
        ("--time-limit=soon", "seconds"),
        ("--json=absent/record.json", "cannot write absent/record.json"),
        ("--json=double.onnx", "would overwrite"),
    ],
)
def test_a_bad_flag(bakeoff, double, flags, words):
    bakeoff("run", double, flags).refused(words)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("m.onnx", b"", "empty"),
        ("m.onnx", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"),
        ("m.pt2", b"<html><body>404</body></html>", "web page"),
        ("m.onnx", b"\x08\x08\x3a\x7f\x0a", "cut off"),
        ("m.txt", b"hello", "sources end in"),
    ],
)
def test_a_bad_file(bakeoff, tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    bakeoff("run", name).refused(name, words)


def test_a_missing_file_and_a_folder(bakeoff, tmp_path):
    bakeoff("run", "absent.onnx").refused("absent.onnx", "No such file")
    bakeoff("run", tmp_path).refused("a folder")


def test_a_refused_run_keeps_the_earlier_record(bakeoff, double, tmp_path):
    earlier = shutil.copy(STORED_RECORD, tmp_path / "old.json").read_text()
    bakeoff("run", double, "--json=old.json", "--shape=x=9x9").refused("9x9")
    assert (tmp_path / "old.json").read_text() == earlier


def test_a_file_that_is_no_record(bakeoff, double):
    bakeoff("report", double).refused("not a bakeoff record")
