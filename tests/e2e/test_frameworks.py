"""TensorFlow's, Paddle's and MXNet's files, in the forms that the conformance suite leaves out."""

import pytest
from driving import python_of, run_script

pytestmark = pytest.mark.extended


def test_a_saved_model_is_the_reference_for_the_onnx_runtimes(bakeoff):
    script = """
    import keras
    from keras.layers import Conv2D, Dense, GlobalAveragePooling2D
    layers = [Conv2D(4, 3, activation="relu"), GlobalAveragePooling2D(), Dense(5)]
    model = keras.Sequential([keras.Input((8, 8, 3), name="photo"), *layers])
    model.export("saved model")
    model.save("old.h5")
    """
    run_script(script, bakeoff.folder, python_of("tensorflow"))

    outcome = bakeoff.run("saved model/", "--batch=2").agreed()
    assert outcome.column("backend") == ["tensorflow", "onnxruntime", "openvino"]
    assert outcome.record["workloads"][0]["reference"] == "tensorflow"
    assert outcome.rows[0]["shapes"] == {"photo": [2, 8, 8, 3]}
    bakeoff.run("old.h5", "saved model/saved_model.pb", backends=["onnxruntime"]).agreed()


def test_an_old_paddle_model_opens_by_its_folder(bakeoff):
    script = """
    import paddle
    model = paddle.nn.Sequential(paddle.nn.Conv2D(3, 4, 3), paddle.nn.BatchNorm2D(4), paddle.nn.ReLU())
    model.eval()
    paddle.jit.save(model, "old/inference", [paddle.static.InputSpec([None, 3, 8, 8], name="x")])
    """
    run_script(script, bakeoff.folder, python_of("paddle"), FLAGS_enable_pir_api="0")
    assert (bakeoff.folder / "old/inference.pdmodel").exists()

    assert bakeoff.run("old").agreed().column("backend") == ["paddle", "onnxruntime", "openvino"]
    (bakeoff.folder / "old/inference.pdiparams").unlink()
    bakeoff.run("old/inference.pdmodel").refused("inference.pdiparams is missing")


def test_a_gluon_export_runs_in_the_environment_that_is_named(bakeoff):
    script = """
    import mxnet as mx
    from mxnet.gluon import nn
    model = nn.HybridSequential()
    model.add(nn.Conv2D(4, 3), nn.BatchNorm(), nn.Activation("relu"), nn.Dense(5))
    model.initialize()
    model.hybridize()
    model(mx.nd.ones((1, 3, 8, 8)))
    model.export("net", epoch=12)
    """
    run_script(script, bakeoff.folder, python_of("mxnet"))
    bakeoff.environment["BAKEOFF_ENVIRONMENTS"] = "none"
    named = [f"mxnet:python={python_of('mxnet')}", "onnxruntime"]

    absent = bakeoff.run("net-symbol.json")
    assert absent.code == 1 and "run: bakeoff install mxnet" in absent.stderr
    bakeoff.run("net-symbol.json", backends=named).refused("--shape data=")
    assert (
        "net-0012.params"
        in bakeoff.run("net-symbol.json", "--shape=data=2x3x8x8", backends=named).agreed().stdout
    )
