"""Models with state, and sound cut into frames."""

import shlex
import sys

import numpy as np
import pytest
import soundfile
import soxr
from driving import SETTLED_ONNX_RUNTIME
from graphs import normal, save
from shipping import WITH_THIS_PYTHON, evaluate, leaks_in, output_of, printed, ship

pytestmark = pytest.mark.quick

HOP, OVERLAP, RATE = 24, 8, 8000
FRAMING = [f"--hop={HOP}", f"--overlap={OVERLAP}", f"--sample-rate={RATE}"]
STATE = "--state=h=hn"
W, U, V = normal(HOP + OVERLAP, 16, seed=1) / 3, normal(16, 16, seed=2) / 5, normal(16, 1, seed=3)
CELL = """(float[N, L] x, float[N, 16] h) => (float[N, 1] y, float[N, 16] hn) {
    a = MatMul(x, w) b = MatMul(h, u) c = Add(a, b) hn = Tanh(c) d = MatMul(hn, v) y = Sigmoid(d) }"""
# It gives the sum of all samples so far. Past `most`, the sum stays where it is.
SUM = """(float[1, 4] x, float[1, 1] state) => (float[1, 1] y, float[1, 1] state_out) {
    own = ReduceSum(x, axis) all = Add(own, state) state_out = Min(all, most) y = Identity(state_out) }"""


def cell(path, u=U, length="L"):
    return save(path, CELL.replace("L]", f"{length}]"), w=W, u=u, v=V)


def summing(path, most=1e9):
    return save(path, SUM, axis=[1], most=np.float32(most))


def speech(seconds, rate=RATE, seed=0):
    time = np.arange(int(seconds * rate)) / rate
    return (0.4 * np.sin(2 * np.pi * 200 * time * (1 + time)) + 0.05 * normal(len(time), seed=seed)).astype(
        np.float32
    )


def answers_by_numpy(samples):
    padded = np.concatenate([np.zeros(OVERLAP), samples, np.zeros(-len(samples) % HOP)])
    state, answers = np.zeros(16), []
    for start in range(0, len(padded) - OVERLAP, HOP):
        state = np.tanh(padded[start : start + HOP + OVERLAP] @ W + state @ U)
        answers.append(1 / (1 + np.exp(-(state @ V).item())))
    return answers


def test_a_stream_of_sound_agrees_on_both_runtimes_and_its_p99_is_set_beside_its_length(bakeoff, tmp_path):
    soundfile.write(tmp_path / "speech.WAV", speech(4), RATE)

    outcome = bakeoff.run(
        cell(tmp_path / "m.onnx"), STATE, *FRAMING, "--data=speech.WAV", backends=["onnxruntime", "openvino"]
    ).agreed()

    assert outcome.record["workloads"][0]["stream"] == {"states": ["h"], "frames": 1334}
    assert outcome.record["method"]["scenario"]["frame_s"] == HOP / RATE
    assert all(row["latency"]["p99_s"] for row in outcome.rows)
    assert "At p99, a frame takes" in outcome.said and "of its 3.00 ms of sound" in outcome.said


def test_a_model_that_forgets_its_state_is_right_frame_by_frame_and_wrong_as_a_stream(bakeoff, tmp_path):
    models = [cell(tmp_path / "a.onnx", length=32), cell(tmp_path / "b.onnx", u=0 * U, length=32)]

    alone = bakeoff.run(*models, "--input=h=0", backends=["onnxruntime"]).agreed()
    offered = shlex.split(alone.said.partition("To judge a whole stream, give: ")[2])[:2]
    whole = bakeoff.run(*models, *offered, backends=["onnxruntime"])

    assert offered == ["--state", "h=hn"]
    assert (whole.code, whole.column("status")) == (1, ["ok", "mismatch"])


def test_an_error_that_shows_only_after_thousands_of_frames_is_caught_and_each_file_starts_anew(
    bakeoff, tmp_path
):
    models = [summing(tmp_path / "a.onnx"), summing(tmp_path / "b.onnx", most=2900)]
    np.save(tmp_path / "frames.npy", np.full((3000, 4), 0.25, np.float32))
    (tmp_path / "halves/deep").mkdir(parents=True)
    (tmp_path / "halves/notes.txt").write_text("These are two recordings.")
    for name in ("one.flac", "deep/two.wav"):
        soundfile.write(tmp_path / "halves" / name, np.full(1500 * 4, 0.25), RATE)

    long = bakeoff.run(*models, "--state=state=state_out", "--data=frames.npy", backends=["onnxruntime"])
    halves = bakeoff.run(*models, "--state=state=1", "--data=halves", backends=["onnxruntime"]).agreed()

    assert long.column("status") == ["ok", "mismatch"] and "frame 3000 of 3000" in long.rows[1]["reason"]
    assert halves.record["workloads"][0]["stream"]["frames"] == 3000
    assert "That is the first file's rate" in halves.said


def test_the_frames_are_those_that_soundfile_and_soxr_give(bakeoff, tmp_path):
    stereo = np.stack([speech(0.5, 44100), speech(0.5, 44100, seed=1)], axis=1)
    soundfile.write(tmp_path / "stereo.flac", stereo, 44100, "PCM_24")
    (tmp_path / "mean.py").write_text("def score(outputs, label):\n    return outputs[0].item()\n")

    outcome = bakeoff.run(
        cell(tmp_path / "m.onnx"),
        STATE,
        *FRAMING,
        "--data=stereo.flac",
        "--metric=mean.py",
        backends=["onnxruntime"],
    ).agreed()

    expected = answers_by_numpy(soxr.resample(stereo.mean(axis=1), 44100, RATE))
    assert outcome.rows[0]["accuracy"]["value"] == pytest.approx(np.mean(expected), abs=1e-5)
    assert "It was resampled. Its channels were averaged." in outcome.said


def test_int8_is_calibrated_on_the_states_that_the_stream_has(bakeoff, tmp_path):
    soundfile.write(tmp_path / "speech.wav", speech(3), RATE)

    outcome = bakeoff.run(
        cell(tmp_path / "m.onnx"),
        STATE,
        *FRAMING,
        "--data=speech.wav",
        "--precision=int8",
        "--task=other",
        backends=["onnxruntime"],
    ).agreed()

    assert outcome.record["workloads"][0]["stream"]["frames"] == 750
    assert 1e-5 < outcome.rows[0]["agreement"]["outputs"][1]["relative_l2"] < 0.05


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--state=h=next"], ["not INPUT=OUTPUT", '"y", "hn"']),
        (["--state=h=y"], ["the output is float32 [N, 1]", "takes float32 [N, 16]"]),
        ([STATE, STATE], ["twice"]),
        ([STATE, *FRAMING, "--batch=2"], ["batch size is 1"]),
        ([STATE, "--data=speech.wav"], ["length open", "--hop"]),
        ([STATE, "--hop=32"], ["--sample-rate"]),
        ([STATE, *FRAMING, "--shape=x=1x40"], ["frames of 40 samples"]),
        ([*FRAMING, "--data=speech.wav"], ['"x", "h"', "--state"]),
        ([STATE, *FRAMING, "--data=text.wav"], ["cannot use text.wav"]),
        ([STATE, *FRAMING, "--data=empty.wav"], ["holds no sound"]),
        ([STATE, *FRAMING, "--data=speech.wav", "--labels=speech.wav"], ["--labels cannot score"]),
        ([STATE, "--hop=32", "--data=speech.wav", "--out=made"], ["guess", "--sample-rate"]),
        ([], ["open dimensions", "--state h=hn"]),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(bakeoff, tmp_path, flags, words):
    soundfile.write(tmp_path / "speech.wav", speech(0.1), RATE)
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), RATE)
    (tmp_path / "text.wav").write_text("This is no sound.")

    bakeoff.run(cell(tmp_path / "m.onnx"), *flags, backends=["onnxruntime"]).refused(*words)


def test_a_state_that_grows_fails_and_says_so(bakeoff, tmp_path):
    text = (
        "(float[1, 2] x, float[1, n] cache) => (float[1, m] longer) { longer = Concat<axis = 1>(cache, x) }"
    )

    outcome = bakeoff.run(save(tmp_path / "m.onnx", text), "--state=cache=longer", backends=["onnxruntime"])

    assert outcome.code == 1 and "went in as float32 1x1 came out as float32 1x3" in outcome.rows[0]["reason"]


@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
def test_a_bundle_takes_a_file_or_live_sound_and_keeps_none_of_the_users(bakeoff, tmp_path, backend):
    samples = speech(0.5)
    soundfile.write(tmp_path / "speech.wav", samples, RATE, "FLOAT")
    expected = pytest.approx(answers_by_numpy(samples), abs=1e-5)

    outcome = ship(bakeoff, cell(tmp_path / "m.onnx"), STATE, *FRAMING, "--data=speech.wav", backend=backend)

    made = tmp_path / "made"
    assert 'predict("speech.wav")' in outcome.stdout
    assert (
        printed(sys.executable, made / "predict.py", *[tmp_path / "speech.wav"] * 2)
        == [{"hop_s": 0.003, "frames": expected}] * 2
    )
    pieces = "np.array_split(np.pad(__import__('soundfile').read('speech.wav')[0], (0, 8)), 37)"
    assert evaluate(made, f"sum(map(Predictor().listen(), {pieces}), [])") == expected
    assert "one row of floats" in evaluate(made, "Predictor()(np.zeros(99, np.int16))")
    assert leaks_in(made, samples[8:24].tobytes()) == []
    assert "The answers agree" in output_of(sys.executable, made / "run.py")
    assert bakeoff("verify", made).code == 0
    assert "167 frames of 3.00 ms: 0." in bakeoff("predict", made, "speech.wav").stdout


APPLICATION = """#include <cstdio>
#include "stream.hpp"
int main(int, char** argv) {
  Stream stream{Model(std::string(argv[1]) + "/" + settings::model)};
  const float frame[4] = {1, 1, 1, 1};
  const auto* bytes = reinterpret_cast<const char*>(frame);
  for (int call = 0; call < 5; ++call) {
    if (call == 3) stream.reset();
    std::printf("%g ", *reinterpret_cast<const float*>(stream({{bytes, bytes + sizeof frame}})[0].data()));
  }
}"""


def test_a_tuned_bundle_holds_the_state_from_its_first_value_in_python_and_in_cpp(bakeoff, tmp_path):
    np.save(tmp_path / "frames.npy", normal(300, 4))
    flags = [
        "--state=state=state_out",
        "--input=state=10",
        "--data=frames.npy",
        "--threads=1",
        "--effort=quick",
    ]

    outcome = bakeoff("tune", summing(tmp_path / "m.onnx"), *flags, SETTLED_ONNX_RUNTIME, "--out=made")

    assert outcome.code == 0 and "stream = Stream()" in outcome.stdout, outcome.stdout + outcome.stderr
    made = tmp_path / "made"
    call = "s.reset() or 0 if n == 3 else s([np.ones((1, 4), 'f')])[0].item()"
    calls = f"[{call} for s in [Stream()] for n in range(5)]"
    assert evaluate(made, calls) == [14, 18, 22, 0, 14]
    assert "a frame is a list of these arrays: ['x']" in evaluate(made, "Stream()(np.ones((1, 4), 'f'))")
    (made / "run.cpp").write_text(APPLICATION)
    output_of("sh", made / "build.sh", tmp_path / "run", env=WITH_THIS_PYTHON)
    assert output_of(tmp_path / "run", made) == "14 18 22 14 18 "


def test_one_frame_is_repeated_so_that_the_state_counts(bakeoff, tmp_path):
    models = [summing(tmp_path / "a.onnx"), summing(tmp_path / "b.onnx", most=10)]

    outcome = bakeoff.run(*models, "--state=state=state_out", "--input=x=1", backends=["onnxruntime"])

    assert outcome.column("status") == ["ok", "mismatch"]


def test_a_task_sees_the_end_of_a_long_stream(bakeoff, tmp_path):
    """The copy in float16 stops counting at 2,048, so it never learns that the stream has grown old."""
    text = """(float[1, 1] x, float[1, 1] state) => (float[1, 2] logits, float[1, 1] state_out) {
        narrow = Cast<to = TYPE>(x) twice = Add(narrow, narrow) own = Cast<to = 1>(twice)
        sum = Add(own, state) state_out = Min(sum, most) age = Sub(state_out, turn)
        late = Clip(age, low, high) other = Neg(late) logits = Concat<axis = 1>(late, other) }"""
    limits = {"turn": np.float32(2100), "low": np.float32(-3), "high": np.float32(3)}
    models = [
        save(tmp_path / f"{code}.onnx", text.replace("TYPE", code), most=np.float32(most), **limits)
        for code, most in (("1", 1e9), ("10", 2048))
    ]
    np.save(tmp_path / "frames.npy", np.full((3000, 1), 0.5, np.float32))

    outcome = bakeoff.run(
        *models,
        "--state=state=state_out",
        "--data=frames.npy",
        "--task=classifier",
        "--max-kl=0.05",
        backends=["onnxruntime"],
    )

    assert outcome.column("status") == ["ok", "mismatch"] and outcome.rows[1]["agreement"]["gate"] == "task"


def test_an_input_without_a_batch_axis_takes_sound_and_explain_takes_a_stream(bakeoff, tmp_path):
    text = """(float[n] x, float[1] h) => (float[1] y, float[1] hn) {
        own = ReduceMean(x) hn = Add(own, h) y = Tanh(hn) }"""
    soundfile.write(tmp_path / "speech.wav", speech(0.3), RATE)
    flags = [
        STATE,
        *FRAMING,
        "--data=speech.wav",
        "--backend=onnxruntime",
        "--effort=quick",
        f"--json={bakeoff.record}",
    ]

    outcome = bakeoff("explain", save(tmp_path / "m.onnx", text), *flags).agreed()

    assert (outcome.rows[0]["batch"], outcome.rows[0]["shapes"]["x"]) == (1, [32])
    assert outcome.record["workloads"][0]["stream"]["frames"] == 100
