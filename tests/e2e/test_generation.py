"""Language models are timed generating, and judged by their KL from transformers in fp32."""

import json
import shutil
import subprocess
import sys

import pytest
from driving import ROOT, TEST_BACKENDS, run_script

pytestmark = pytest.mark.xdist_group("generation")

PROSE = ROOT / "python/bakeoff/prose.txt"
SHORT = ("--prompt-tokens=16", "--new-tokens=4", "--threads=1")

# llama.cpp's converter knows byte-pair tokenizers only by their hashes, so this one is SentencePiece's.
TINY = f"""
import os, sentencepiece, torch, transformers

os.mkdir("tiny")
sentencepiece.SentencePieceTrainer.train(
    input={str(PROSE)!r}, model_prefix="tiny/tokenizer", vocab_size=512, model_type="bpe", byte_fallback=True,
    normalization_rule_name="identity",
)
os.remove("tiny/tokenizer.vocab")
tokenizer = transformers.LlamaTokenizer.from_pretrained("tiny", add_bos_token=True)
tokenizer.save_pretrained("tiny")
torch.manual_seed(0)
config = transformers.LlamaConfig(
    vocab_size=512, hidden_size=128, intermediate_size=256, num_hidden_layers=2, num_attention_heads=4,
    num_key_value_heads=2, max_position_embeddings=256, initializer_range=0.1,
)
model = transformers.LlamaForCausalLM(config).eval()
model.save_pretrained("tiny")

prompt = tokenizer("The three largest cities in France are", return_tensors="pt").input_ids
made = model.generate(prompt, max_new_tokens=24, min_new_tokens=24, do_sample=False)[0]
open("continuation.txt", "w").write(tokenizer.decode(made[prompt.shape[1]:][:8]))

# A second model has noise in its last layer. Its KL is worked out here in one pass, without a cache.
other = transformers.LlamaForCausalLM.from_pretrained("tiny")
other.lm_head.weight.data += 0.02 * torch.randn_like(other.lm_head.weight)
other.save_pretrained("noisy")
tokenizer.save_pretrained("noisy")
text = tokenizer(open({str(PROSE)!r}).read(), add_special_tokens=False).input_ids
kls = []
for end in (len(text) - len(text) // 2, len(text)):
    ids = torch.tensor([[tokenizer.bos_token_id, *text[end - 64 - 15 : end - 1]]])
    p, q = (each(ids).logits[0, -64:].double().log_softmax(-1) for each in (model, other))
    kls.append((p.exp() * (p - q)).sum(-1).mean().item())
open("kl.txt", "w").write(str(sum(kls) / 2))

transformers.T5ForConditionalGeneration(
    transformers.T5Config(vocab_size=512, d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2)
).save_pretrained("t5")
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("language models")
    run_script(TINY, folder)
    return folder


def planted(bakeoff, made, *faults, flags=SHORT):
    bakeoff.environment["BAKEOFF_BACKENDS"] = str(TEST_BACKENDS)
    return bakeoff.run(made / "tiny", *flags, backends=[f"planted:fault={fault}" for fault in faults])


def generate(folder, *arguments):
    command = [sys.executable, "-B", folder / "generate.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@pytest.mark.extended
def test_four_runtimes_generate_alike_and_say_what_they_compute(bakeoff, made):
    outcome = bakeoff.run(
        made / "tiny", *SHORT, "--precision=fp32,int8,int4", "--max-kl=1", "--html=page.html"
    )
    rows = {(row["backend"], row["precision"]): row for row in outcome.rows if row["status"] == "ok"}
    lowering = ("onnxruntime", "openvino", "llama-cpp")
    assert outcome.code == 0 and set(rows) == {("pytorch", "fp32")} | {
        (backend, precision) for backend in lowering for precision in ("fp32", "int8", "int4")
    }, outcome.stdout
    for backend in lowering:
        full, eight, four = (rows[backend, precision] for precision in ("fp32", "int8", "int4"))
        assert full["agreement"]["kl"] < 1e-4 < eight["agreement"]["kl"] < four["agreement"]["kl"]
        bits = [row["generation"]["bits_per_weight"] for row in (full, eight, four)]
        assert bits[0] == pytest.approx(32, abs=0.5) and 8 <= bits[1] < 14 and 4 <= bits[2] < bits[1], backend
        assert (made / "continuation.txt").read_text().strip() in full["generation"]["continuation"]
    for row in rows.values():
        own = row["generation"]
        assert own["cache"] and own["activations"] and own["private_bytes"] > 0 and own["mapped_bytes"] > 0
    page = (bakeoff.folder / "page.html").read_text()
    assert "Mean KL from the reference" in page and "greedy continuation" in page
    assert bakeoff("report", bakeoff.record, "--recompute").code == 0


def test_the_kl_is_that_of_one_plain_pass(bakeoff, made):
    outcome = bakeoff.run(made / "tiny", made / "noisy", *SHORT, backends=["pytorch"])
    assert outcome.code == 1 and outcome.column("status") == ["ok", "mismatch"]
    assert outcome.rows[1]["agreement"]["kl"] == pytest.approx(float((made / "kl.txt").read_text()), rel=1e-3)
    assert outcome.record["decisions"][-1]["ship"] == 0


def test_planted_faults_of_the_cache_are_caught(bakeoff, made):
    outcome = planted(bakeoff, made, "none", "stale-cache", "forgets-steps", "prefix-cache", "nan")
    assert outcome.code == 1 and outcome.column("status") == ["ok"] + ["mismatch"] * 4, outcome.stdout
    words = ["does not clear its cache", "over the limit of 0.0001", "keeps prompts across a reset", "NaN"]
    assert all(word in reason for word, reason in zip(words, outcome.column("reason")[1:], strict=True))
    assert outcome.record["decisions"][-1]["ship"] == 0


def test_each_stage_has_its_own_calls_and_rows_take_turns_within_a_query(bakeoff, made):
    outcome = planted(
        bakeoff, made, "none", "waits", flags=("--prompt-tokens=16", "--new-tokens=6", "--threads=1")
    ).agreed()
    quick, slow = outcome.rows
    assert outcome.record["decisions"][-1]["ship"] == 0 and slow["rank"] == "slower"
    own = slow["generation"]
    assert own["first_token_low_s"] < own["first_token_s"] < own["first_token_high_s"]
    assert own["first_token_s"] >= 0.3 and own["tokens_per_s"] <= 25
    assert own["first_token_s"] + 5 / own["tokens_per_s"] == pytest.approx(slow["stages"]["total"]["seconds"])
    for first, second in zip(quick["slices"], slow["slices"], strict=False):
        assert first["start_s"] < second["start_s"] + second["wall_s"]
        assert second["samples_ns"] == [sum(times[0] for times in second["stages_ns"].values())]


@pytest.mark.parametrize(
    "backend",
    ["pytorch", *(pytest.param(name, marks=pytest.mark.extended) for name in ("onnxruntime", "openvino"))],
)
def test_the_winner_is_handed_over_and_generates_as_transformers_does(bakeoff, made, backend):
    (bakeoff.folder / "mine.txt").write_text("A secret word. " + PROSE.read_text())
    outcome = bakeoff.run(made / "tiny", *SHORT, "--data=mine.txt", "--out=out", backends=[backend]).agreed()
    assert "python out/generate.py" in outcome.stdout
    moved = shutil.move(bakeoff.folder / "out", bakeoff.folder / "moved here")
    assert not any(file.is_symlink() or b"secret word" in file.read_bytes() for file in moved.rglob("*.*"))
    assert (
        generate(moved, "--tokens=8", "The three largest cities in France are")
        == (made / "continuation.txt").read_text().strip()
    )
    assert "mine.txt" not in (moved / "record.json").read_text()
    bakeoff("verify", moved).refused("holds a language model")


@pytest.mark.extended
def test_a_gguf_file_is_handed_over_and_is_a_source_too(bakeoff, made):
    first = bakeoff.run(
        made / "tiny", *SHORT, "--precision=int8", "--out=out", backends=["llama-cpp"]
    ).agreed()
    assert "llama-cli -m out/model/model.gguf -t 1" in first.stdout
    assert json.loads((bakeoff.folder / "out/settings.json").read_bytes())["precision"] == "int8"
    file = "out/model/model.gguf"
    against = bakeoff.run(made / "tiny", file, *SHORT, backends=["llama-cpp"]).agreed()
    assert against.rows[1]["stored_precision"] == "Q8_0 weights"
    assert against.rows[1]["agreement"]["kl"] == pytest.approx(first.rows[0]["agreement"]["kl"])

    alone = bakeoff.run(file, "--prompt-tokens=16,32", "--new-tokens=4").agreed()
    assert [each["dimensions"] for each in alone.record["workloads"]] == [{"prompt": 16}, {"prompt": 32}]
    assert "The three largest cities in France are" in alone.rows[0]["generation"]["continuation"]
    assert "is its own reference" in alone.said
    bakeoff.run(file, made / "tiny").refused("put the more precise")
    bakeoff.record.unlink(missing_ok=True)
    for name, tokens in (("four", 4), ("eight", 8)):
        assert (
            bakeoff(
                "run", file, SHORT[0], f"--new-tokens={tokens}", "--effort=quick", f"--json={name}.json"
            ).code
            == 0
        )
    assert bakeoff("compare", "eight.json", "four.json", "--max-slowdown=90%").code == 1
    bakeoff.run(file, "--task=other").refused("can only generate text")
    (bakeoff.folder / "cut.gguf").write_bytes((bakeoff.folder / file).read_bytes()[:50_000])
    bakeoff.run("cut.gguf").refused("llama.cpp cannot read it")


def test_wrong_calls_are_refused_with_the_way_out(bakeoff, made, double):
    tiny = made / "tiny"
    (bakeoff.folder / "short.txt").write_text("Too short to judge by.\n")
    bakeoff.run(tiny, "--batch=4", "--rate=5").refused("--batch and --rate do not apply", "--task other")
    bakeoff.run(tiny, "--prompt-tokens=250").refused("takes 256 tokens", "make 282")
    bakeoff.run(tiny, "--data=short.txt").refused("short.txt", "at least 192")
    bakeoff.run(tiny, "--max-kl=0.5").refused("--max-kl is for judging a lower precision")
    bakeoff.run(tiny, double).refused("only one of them generates text")
    bakeoff.run(double, "--new-tokens=8").refused("--new-tokens is for a language model")
    bakeoff.run(double, "--task=text-generation").refused("is for a language model")
    bakeoff.run(double, "--precision=fp32,int4").refused("int4 is for language models")
    bakeoff.run(tiny, backends=["onnxruntime:call=bound"]).refused("does not act on text generation")
    bakeoff.run(made / "t5").refused("only for causal language models", "--task other")
    bakeoff("tune", tiny, "--out=out").refused("generates text", "only `bakeoff run`")
    bakeoff("explain", tiny).refused("generates text", "only `bakeoff run`")


def test_task_other_times_one_pass(bakeoff, made):
    outcome = bakeoff.run(made / "tiny", "--task=other", backends=["pytorch"]).agreed()
    assert outcome.rows[0]["generation"] is None and outcome.rows[0]["shapes"]["input_ids"] == [1, 32]


@pytest.mark.extended
def test_a_real_chat_model_keeps_its_answers_in_8_bits(bakeoff):
    source = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
    outcome = bakeoff.run(source, "--precision=int8", *SHORT[:2], backends=["llama-cpp"]).agreed()
    # llama.cpp's Q8_0 stores 32 weights of 8 bits with one scale of 16.
    assert outcome.rows[0]["generation"]["bits_per_weight"] == pytest.approx(8.5, abs=0.05)
    assert 1e-3 < outcome.rows[0]["agreement"]["kl"] < 1e-2
    assert "Paris" in outcome.rows[0]["generation"]["continuation"]
